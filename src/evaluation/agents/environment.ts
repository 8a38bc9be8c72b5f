export type Variables = Record<string, string>;

/** What any program needs: to find others, to keep its files, and to reach a network. */
const BASIC =
  /^(?:PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|LANG|LANGUAGE|LC_\w+|TMPDIR|TE?MP|XDG_\w+|(?:HTTPS?|ALL|NO)_PROXY|SSL_CERT_(?:FILE|DIR)|NODE_EXTRA_CA_CERTS|(?:REQUESTS|CURL)_CA_BUNDLE)$/i;
const WINDOWS =
  /^(?:SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|PATHEXT|USERPROFILE|(?:LOCAL)?APPDATA|PROGRAM(?:DATA|FILES))$/i;
const PROVIDERS =
  /^(?:(?:ANTHROPIC|OPENAI|AZURE_OPENAI|CODEX|GEMINI|GOOGLE|GOOGLE_GEMINI|GOOGLE_GENERATIVE_AI|OPENROUTER|MISTRAL|GROQ|DEEPSEEK|XAI|OPENCODE|COPILOT_PROVIDER)_(?:API_KEY|AUTH_TOKEN|BASE_URL|API_BASE|ENDPOINT|MODEL|ORG_ID)|OLLAMA_HOST|AWS_(?:BEARER_TOKEN_BEDROCK|REGION)|GOOGLE_(?:CLOUD_(?:PROJECT|LOCATION)|GENAI_USE_VERTEXAI))$/;
const AGENT_SETTINGS =
  /^(?:CLAUDE_(?:CONFIG_DIR|CODE_(?:OAUTH_TOKEN|USE_\w+|DISABLE_\w+))|CODEX_HOME|GEMINI_CLI_HOME|OPENCODE_(?:CONFIG\w*|DISABLE_\w+)|COPILOT_(?:HOME|MODEL|OFFLINE|PROVIDER_TYPE))$/;
/** What gives access to the repository. Naming it does not pass it on, and nor does a copy under another name. */
const REPOSITORY_SECRETS = /^(?:GITHUB_TOKEN|GH_TOKEN|INPUT_TOKEN|PRIVATE_KEY|WEBHOOK_SECRET|ACTIONS_\w+_TOKEN)$/i;
const APP_KEY_FILE = "PRIVATE_KEY_PATH";
/** A shorter value could be part of another by chance. */
const SHORTEST_SECRET = 12;

/** The variables of `source` that an agent on the host gets. `names` is SKILLMEND_AGENT_ENV. */
export function allowVariables(source: NodeJS.ProcessEnv, names = ""): Variables {
  const usual = [BASIC, WINDOWS, PROVIDERS, AGENT_SETTINGS];
  const allowed = Object.keys(source).filter((name) => usual.some((pattern) => pattern.test(name)));
  return namedVariables(source, `${allowed.join(" ")} ${names}`);
}

/** The variables of `source` with these names, without the repository's secrets. */
export function namedVariables(source: NodeJS.ProcessEnv, names = ""): Variables {
  const named = new Set(names.split(/[\s,]+/));
  const variables = Object.entries(source).filter((entry): entry is [string, string] => entry[1] !== undefined);
  const secrets = variables
    .filter(([name, value]) => REPOSITORY_SECRETS.test(name) && value.length >= SHORTEST_SECRET)
    .map(([, value]) => value);
  const isWithheld = (name: string, value: string) =>
    REPOSITORY_SECRETS.test(name) || name === APP_KEY_FILE || secrets.some((secret) => value.includes(secret));
  return Object.fromEntries(variables.filter(([name, value]) => named.has(name) && !isWithheld(name, value)));
}
