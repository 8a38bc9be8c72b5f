#!/usr/bin/env node
/* global process, __dirname */
// Runs the bundle from V8's code cache, which Node 20 does not keep by itself. It saves a third of a short run.
const { existsSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { Script } = require("node:vm");

const filename = join(__dirname, "bundle.js");
// A cache holds only the functions that its run called, so the commands in daily use have one each.
const command = process.argv.find((word) => ["run", "record", "status", "adopt", "revert"].includes(word)) ?? "other";
const cache = join(__dirname, `${command}.cache`);
const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
const source = `(function (require, module, bundleUrl) {${readFileSync(filename, "utf8")}\n})`;
const script = new Script(source, { filename, cachedData });

if (!cachedData || script.cachedDataRejected) {
  process.on("exit", (code) => {
    if (code !== 0) return;
    try {
      writeFileSync(`${cache}.${process.pid}`, script.createCachedData());
      renameSync(`${cache}.${process.pid}`, cache);
    } catch {
      // A read-only installation runs without one.
    }
  });
}
script.runInThisContext()(require, module, pathToFileURL(filename).href);
