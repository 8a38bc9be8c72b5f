import type { Command } from "commander";

export function addTrialCommands(_program: Command): void {}
