import { SKILL_FOLDERS } from "../agent.ts";
import type { Wire } from "../upstream.ts";
import { overAcp } from "./acp.ts";
import type { Driver } from "./driver.ts";

export const gemini: Driver = {
  settingsFolder: ".gemini",
  ...overAcp("gemini", ({ proxy, model }) => ({
    args: ["--acp", "--skip-trust", "--extensions=none", ...(model ? [`--model=${model}`] : [])],
    env: {
      GEMINI_CLI_NO_RELAUNCH: "true",
      NO_BROWSER: "true",
      ...(proxy && { GOOGLE_GEMINI_BASE_URL: proxy.url, GEMINI_API_KEY: proxy.token }),
    },
    settings: {
      // Git ignores the skills, whose other files it would then refuse to read.
      context: { fileFiltering: { respectGitIgnore: false } },
      privacy: { usageStatisticsEnabled: false },
      tools: { exclude: ["google_web_search", "web_fetch"] },
      ...(proxy && { security: { auth: { selectedType: "gemini-api-key" } } }),
    },
  })),
};

/** The package, built into opencode, that speaks each format; and the version that its base address ends in. */
const OPENCODE_PROVIDERS: Record<Wire, [string, string]> = {
  messages: ["@ai-sdk/anthropic", "v1"],
  responses: ["@ai-sdk/openai", "v1"],
  completions: ["@ai-sdk/openai-compatible", "v1"],
  contents: ["@ai-sdk/google", "v1beta"],
};

export const opencode = overAcp("opencode", ({ proxy, model, workspace }) => {
  const [npm, version] = OPENCODE_PROVIDERS[proxy?.wire ?? "completions"];
  const options = { baseURL: `${proxy?.url}/${version}`, apiKey: proxy?.token };
  const config = {
    share: "disabled",
    snapshot: false,
    skills: { paths: [`${workspace}/${SKILL_FOLDERS[0]}`] },
    agent: { title: { disable: true } },
    permission: { webfetch: "deny", websearch: "deny", question: "deny" },
    ...(proxy
      ? { model: `skillmend/${model}`, provider: { skillmend: { npm, options, models: { [model!]: {} } } } }
      : model && { model }),
  };
  return {
    args: ["acp", "--pure"],
    env: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      // Of two skills with one name it takes either, so it is shown only the project's.
      OPENCODE_DISABLE_EXTERNAL_SKILLS: "1",
      ...(proxy && { OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_FFF: "1", npm_config_offline: "true" }),
    },
  };
});

export const copilot: Driver = {
  ...overAcp("copilot", ({ proxy, model }) => ({
    args: ["--acp", "--no-auto-update", "--no-ask-user", "--disable-builtin-mcps"],
    env: {
      ...(model && { COPILOT_MODEL: model }),
      ...(proxy && {
        COPILOT_OFFLINE: "true",
        COPILOT_PROVIDER_API_KEY: proxy.token,
        ...(proxy.wire === "messages"
          ? { COPILOT_PROVIDER_BASE_URL: proxy.url, COPILOT_PROVIDER_TYPE: "anthropic" }
          : { COPILOT_PROVIDER_BASE_URL: `${proxy.url}/v1`, COPILOT_PROVIDER_WIRE_API: proxy.wire }),
      }),
    },
  })),
  unpacks: true,
};
