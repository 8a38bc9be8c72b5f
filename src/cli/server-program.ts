import type { Command } from "commander";
import type { Role } from "../app/service.ts";

export function addServerCommands(program: Command): void {
  program
    .command("serve")
    .description("run the GitHub App: take webhooks, and sweep its installations")
    .action(() => runUntilSignalled("serve"));
  program
    .command("worker")
    .description("run the app's tasks from the PostgreSQL queue at DATABASE_URL")
    .action(() => runUntilSignalled("worker"));
  program.command("tasks", { hidden: true }).action(async () => (await import("../app/task-runner.ts")).serveTasks());
}

async function runUntilSignalled(role: Role): Promise<void> {
  const { startService } = await import("../app/service.ts");
  const { forkTaskRunner } = await import("../app/task-runner.ts");
  const service = await startService(
    role,
    process.env,
    (line) => process.stdout.write(line),
    role === "serve" ? forkTaskRunner : undefined,
  );
  await new Promise((resolve) => process.once("SIGTERM", resolve).once("SIGINT", resolve));
  await service.stop();
  // A model that has not answered would keep the process alive.
  process.exit();
}
