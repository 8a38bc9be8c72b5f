import { mkdir, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import * as z from "zod";

/** What a program made of one prompt. */
export interface Result {
  end: "answered" | "cut off" | "refused" | "logged out" | "limited" | "failed";
  /** The answer, or the program's words on its failure. */
  text: string;
  tokens: number;
  cached?: number;
}

interface Setting {
  /** A private folder, outside the one that the program runs in. */
  scratch: string;
  systemFile: string;
}

/** An agent program as a bare model. The prompt holds outsiders' text, so all else that it can do is turned off. */
interface LoginProgram {
  loginCommand: string;
  prepare(setting: Setting): Promise<{ args: string[]; env: Record<string, string> }>;
  /** From the JSON values that it printed. Null if it never got to a result. */
  read(lines: unknown[]): Result | null;
}

const count = z.number().nonnegative().catch(0);
const findLast = <Line>(lines: unknown[], schema: z.ZodType<Line>) =>
  lines.flatMap((line) => schema.safeParse(line).data ?? []).at(-1);

/** The programs have no codes for these failures, only a status and their own fixed words. */
function classifyFailure(text: string, status: number | null | undefined): Result["end"] {
  if (status === 401 || /\/login|\b(?:log|sign) in again/i.test(text)) return "logged out";
  return status === 429 || /usage limit/i.test(text) ? "limited" : "failed";
}

const claudeResult = z.object({
  type: z.literal("result"),
  subtype: z.string().optional(),
  is_error: z.boolean(),
  result: z.string().default(""),
  stop_reason: z.string().nullish(),
  api_error_status: z.number().nullish(),
  usage: z
    .object({
      input_tokens: count,
      cache_creation_input_tokens: count,
      cache_read_input_tokens: count,
      output_tokens: count,
    })
    .optional(),
});

const claude: LoginProgram = {
  loginCommand: "claude auth login",
  prepare: ({ systemFile }) =>
    Promise.resolve({
      args: [
        ...["-p", "--output-format", "json", "--system-prompt-file", systemFile, "--no-session-persistence"],
        ...["--tools", "", "--permission-mode", "dontAsk", "--max-turns", "4"],
        // `--bare` would turn the login off too.
        ...["--safe-mode", "--setting-sources", "", "--strict-mcp-config", "--disable-slash-commands"],
      ],
      env: {
        // Even with no tools, it would read any file that the prompt names as @path.
        CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
        CLAUDE_CODE_DISABLE_FILE_MENTIONS: "1",
        CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
        CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO: "1",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        CLAUDE_CODE_MAX_RETRIES: "2",
      },
    }),
  read(lines) {
    const line = findLast(lines, claudeResult);
    if (!line) return null;
    const tokens = Object.values(line.usage ?? {}).reduce((sum, part) => sum + part, 0);
    if (line.stop_reason === "refusal" || line.subtype === "error_max_turns")
      return { end: "refused", text: "", tokens };
    const text = line.result;
    if (line.stop_reason === "max_tokens") return { end: "cut off", text, tokens };
    const end = line.is_error ? classifyFailure(text, line.api_error_status) : "answered";
    return { end, text, tokens, cached: line.usage?.cache_read_input_tokens };
  },
};

const codexMessage = z.object({ item: z.object({ type: z.literal("agent_message"), text: z.string() }) });
const codexEnd = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("turn.completed"),
    usage: z.object({ input_tokens: count, cached_input_tokens: count, output_tokens: count }),
  }),
  z.object({ type: z.literal("turn.failed"), error: z.object({ message: z.string() }) }),
]);

const CODEX_FEATURES = [
  ...["shell_tool", "code_mode_host", "view_image", "image_generation", "browser_use", "computer_use", "sleep_tool"],
  ...["apps", "plugins", "hooks", "goals", "tool_suggest", "shell_snapshot", "unbounded_connection_retries"],
];
const CODEX_SETTINGS = [
  'approval_policy="never"',
  'web_search="disabled"',
  "agents.enabled=false",
  "analytics.enabled=false",
  "skills.bundled.enabled=false",
  "skills.include_instructions=false",
  "project_doc_max_bytes=0",
  "include_permissions_instructions=false",
  "include_environment_context=false",
];

const codex: LoginProgram = {
  loginCommand: "codex login",
  async prepare({ scratch, systemFile }) {
    const { CODEX_HOME, OPENAI_BASE_URL } = process.env;
    // No setting keeps it from the home folder's AGENTS.md, or from a skill that the prompt names as $skill.
    const home = join(scratch, ".codex");
    await mkdir(home);
    // A link, since a token that it renews in a copy would end the user's login.
    await symlink(resolve(CODEX_HOME || join(homedir(), ".codex"), "auth.json"), join(home, "auth.json"));
    // A JSON string is a TOML string too.
    const settings = [
      ...CODEX_SETTINGS,
      `model_instructions_file=${JSON.stringify(systemFile)}`,
      ...(OPENAI_BASE_URL ? [`openai_base_url=${JSON.stringify(OPENAI_BASE_URL)}`] : []),
    ];
    return {
      args: [
        ...["exec", "--json", "--skip-git-repo-check", "--ephemeral", "--sandbox", "read-only"],
        ...CODEX_FEATURES.flatMap((feature) => ["--disable", feature]),
        ...settings.flatMap((line) => ["-c", line]),
      ],
      // No setting takes `apply_patch` away. With no server to execute on, no tool can reach a file.
      env: { HOME: scratch, CODEX_HOME: home, CODEX_EXEC_SERVER_URL: "none" },
    };
  },
  read(lines) {
    const line = findLast(lines, codexEnd);
    if (!line) return null;
    if (line.type === "turn.completed") {
      const tokens = line.usage.input_tokens + line.usage.output_tokens;
      return {
        end: "answered",
        text: findLast(lines, codexMessage)?.item.text ?? "",
        tokens,
        cached: line.usage.cached_input_tokens,
      };
    }
    const text = line.error.message;
    const reason = /Incomplete response returned, reason: (\w+)/.exec(text)?.[1];
    if (reason) return { end: reason === "max_output_tokens" ? "cut off" : "refused", text: "", tokens: 0 };
    return { end: classifyFailure(text, Number(/status:? (\d{3})/.exec(text)?.[1])), text, tokens: 0 };
  },
};

export const LOGIN_PROGRAMS = new Map(Object.entries({ claude, codex }));
