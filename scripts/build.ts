import { rm } from "node:fs/promises";
import { build } from "esbuild";

// Node spends most of a short run finding and reading modules, so what every run needs is bundled.
// What only a server, a model or GitHub needs stays in node_modules, where it can be updated.
await rm("dist", { recursive: true, force: true });
await build({
  entryPoints: { skillmend: "src/cli/main.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  minifySyntax: true,
  minifyWhitespace: true,
  legalComments: "linked",
  external: ["probot", "graphile-worker", "ai", "@ai-sdk/*", "@clack/*"],
  banner: {
    js: '#!/usr/bin/env node\nimport { createRequire as requireFrom } from "node:module";const require = requireFrom(import.meta.url);',
  },
});
