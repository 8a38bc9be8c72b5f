import { expect, it } from "vitest";
import { CONFIG_PATH, readConfig } from "../../src/records/config.ts";
import { memoryFiles } from "../support/memory-files.ts";

const read = (text: string) => readConfig(memoryFiles({ [CONFIG_PATH]: text }));
const CLEAN = "# 配置\ngate:\n  retries: 2\nprotected:\n";

it.each(["\n", "\r\n", "\r"])("reads a file with a byte-order mark and %j line ends", async (end) => {
  const config = await read(`\uFEFF${CLEAN.replaceAll("\n", end + end)}`);
  expect(config).toMatchObject({ gate: { retries: 2, requireEvaluation: true }, protected: [], autoMerge: false });
});

it.each([
  ["gate:\n  Retries: 2\n", "line 2: gate.Retries: no such key"],
  ["autoMerge: yes please\n", "line 1: autoMerge: expected boolean"],
  ["```yaml\nautoMerge: true\n```\n", "Markdown fence"],
  ["autoMerge:\u00a0true\n", "no-break"],
  ["watch: true\nautoMerge：true\n", "line 2: it has a full-width colon"],
  ["_extends: other\n", "no such key"],
])("names the fault in %j", async (text, fault) => {
  await expect(read(text)).rejects.toThrow(fault);
});
