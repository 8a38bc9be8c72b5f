import { copyFile, chmod, rm, writeFile } from "node:fs/promises";
import { build, type Plugin } from "esbuild";
import { copyPackages } from "./copy-packages.ts";

/** zod's namespace keeps sixty translations of its messages alive, a sixth of the bundle. */
const englishOnly: Plugin = {
  name: "english-only",
  setup: (builder) =>
    builder.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    })),
};

// Node spends most of a short run finding, reading and compiling modules. So what runs need goes into one script,
// whose compiled form the launcher keeps. What only a server or a model needs stays in node_modules,
// except in a release, where the Action has none of them installed.
const isRelease = process.argv.includes("--release");
await rm("dist", { recursive: true, force: true });
await build({
  entryPoints: ["src/cli/main.ts"],
  outfile: "dist/bundle.js",
  bundle: true,
  format: "cjs",
  platform: "node",
  target: "node20",
  minifySyntax: true,
  minifyWhitespace: true,
  legalComments: "linked",
  supported: { "dynamic-import": false },
  define: { "import.meta.url": "bundleUrl" },
  external: [
    "probot",
    "graphile-worker",
    "pg",
    "node-sqlite3-wasm",
    ...(isRelease ? [] : ["ai", "@ai-sdk/*", "@clack/*"]),
  ],
  plugins: [englishOnly],
});
// The virtual sandbox's process. just-bash finds its Python and SQLite beside its own files, so it cannot be bundled.
await build({
  entryPoints: ["src/evaluation/sandboxes/virtual/worker.ts"],
  outfile: "dist/sandbox-worker.mjs",
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20",
  packages: "external",
});
// They ship in dist/, so that a release needs no install, and an install compiles none of their native options.
copyPackages(["just-bash", "just-git", "node-sqlite3-wasm"], "dist");
await copyFile("scripts/launcher.cjs", "dist/skillmend.js");
await chmod("dist/skillmend.js", 0o755);
await writeFile("dist/package.json", '{ "type": "commonjs" }\n');
