import { readFileSync, readdirSync } from "node:fs";
import { expect, it } from "vitest";
import { renderSchemas } from "../scripts/json-schemas.ts";
import { configSchema } from "../src/base/config.ts";

it('publishes current schemas, as "npm run schemas" writes them', () => {
  const published = readdirSync("schemas").map((name) => [name, readFileSync(`schemas/${name}`, "utf8")]);
  expect(Object.fromEntries(published)).toEqual(renderSchemas());
});

it("documents every key of the configuration", () => {
  const keysOf = (value: object): string[] =>
    Object.entries(value).flatMap(([key, inner]: [string, unknown]) =>
      inner instanceof Object && !Array.isArray(inner) ? keysOf(inner).map((rest) => `${key}.${rest}`) : key,
    );
  const page = readFileSync("docs/configuration.md", "utf8");
  // That one is worked out, and cannot be set.
  const keys = keysOf(configSchema.parse({})).filter((key) => !key.includes(".perCase."));
  expect(keys.filter((key) => !page.includes(`\`${key}\``))).toEqual([]);
});
