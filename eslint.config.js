import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";

const message = "A rule is a pure function. Read in engine/read/, and act through a step of its plan.";
const EFFECTS = [
  ":function[async=true]",
  "ImportExpression",
  "MemberExpression[property.name=/^(then|catch|finally)$/]",
  "NewExpression[callee.name='Date'][arguments.length=0]",
  "MemberExpression[object.name='Date'][property.name='now']",
  "MemberExpression[object.name='Math'][property.name='random']",
];
const GLOBALS = ["process", "fetch", "console", "Promise", "crypto", "performance", "setTimeout", "setInterval"];
const MODULES = "^(?!\\.|node:util$|yaml$|diff$)|/git/(?!names)|/forge/(local|github/(?!conventions))|/models/";

const pureRules = {
  files: ["src/plan/**"],
  rules: {
    "no-restricted-syntax": ["error", ...EFFECTS.map((selector) => ({ selector, message }))],
    "no-restricted-globals": ["error", ...GLOBALS.map((name) => ({ name, message }))],
    "no-restricted-imports": ["error", { patterns: [{ regex: MODULES, allowTypeImports: true, message }] }],
  },
};

const everyFile = {
  files: ["**/*.ts"],
  extends: [tseslint.configs.recommended],
  rules: {
    "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }],
    eqeqeq: "error",
  },
};

export default defineConfig({ ignores: ["dist", "fixtures"] }, js.configs.recommended, pureRules, everyFile, {
  files: ["src/**/*.ts"],
  extends: [tseslint.configs.recommendedTypeCheckedOnly],
  languageOptions: { parserOptions: { project: "tsconfig.json" } },
  rules: {
    "@typescript-eslint/switch-exhaustiveness-check": ["error", { considerDefaultExhaustiveForUnions: true }],
  },
});
