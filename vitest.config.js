import { availableParallelism } from "node:os";
import process from "node:process";
import { defineConfig } from "vitest/config";

/** These start few processes, so they are kept apart from those that do: a large worker forks slowly. */
const IN_MEMORY = [
  "test/{base,evidence,models,plan,propose,skills}/*.test.ts",
  "test/engine/{comments,reports}.test.ts",
  "test/evaluation/{agents-events,cases*,examiner,formats*,supplied,verdict}.test.ts",
];

/** A test runs most code a few times, and optimising that cost an eighth of the suite. Later Nodes lack the option. */
const V8_OPTIONS = process.version.startsWith("v20.") ? ["--interrupt-budget=3000000"] : [];

export default defineConfig({
  test: {
    globalSetup: ["test/support/skipped.ts"],
    // Most tests wait on git, so more workers than cores is faster.
    maxWorkers: Math.max(4, availableParallelism()),
    projects: [
      { name: "git", include: ["test/**/*.test.ts"], exclude: IN_MEMORY },
      { name: "memory", include: IN_MEMORY },
    ].map((project) => ({
      test: {
        ...project,
        isolate: false,
        execArgv: V8_OPTIONS,
        restoreMocks: true,
        unstubEnvs: true,
        setupFiles: ["test/support/setup.ts"],
        testTimeout: 60_000,
        hookTimeout: 60_000,
      },
    })),
  },
});
