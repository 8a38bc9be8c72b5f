import type { ModelRequest } from "../../src/models/model.ts";
import { writeDesignNote } from "./note-writer.ts";
import { approval } from "./script.ts";
import { textOf, type Script } from "./scripted-model.ts";

const EDIT = {
  problem: "The agent commits a design note to the default branch.",
  proof: "runs",
  edits: [
    {
      op: "add_to_section",
      file: "skills/design-notes/SKILL.md",
      anchor: "Steps",
      text: "- Make that commit on a new branch.",
    },
  ],
  title: "Commit design notes on a new branch",
  summary: "Adds one step, so that a note can be reviewed before it is merged.",
  category: "docs",
  risk: "low",
};

function proposer(request: ModelRequest) {
  if (textOf(request).includes("design-notes commits straight to main")) return { outcome: "edit", candidates: [EDIT] };
  return { outcome: "needs_detail", note: "The demo's scripted model can answer only feedback/commits-to-main.md." };
}

const DECISIONS = {
  invoices: "Invoices round to the nearest cent. Please keep a record of that.",
  passwords: "From today passwords are hashed with Argon2; put it in writing.",
  thumbnails: "Could you document that thumbnails are made on first view?",
  sessions: "The team settled on sessions that last thirty days. Log the decision.",
  timestamps: "All timestamps are stored in UTC. Add a design note.",
  webhooks: "Webhooks get signed from now on, so record it somewhere.",
  drafts: "Decision from the stand-up: drafts save themselves every minute.",
  avatars: "Capture this for posterity: avatars are square.",
  refunds: "No time to talk, just write down that refunds need a receipt.",
  locales: "Our fallback locale is English. That deserves a note.",
  audits: "Audit trails are append-only, as agreed with legal.",
  coupons: "One coupon per order. Make it official.",
  archives: "Archived projects turn read-only, which should be written up.",
  sitemaps: "Sitemaps rebuild at midnight: file that with the other decisions.",
};
const TYPES = ["normal", "boundary", "normal", "neighbor", "normal", "boundary", "normal", "normal", "boundary"];

/** It drafts cases that the request does not list as existing, and reads failed runs as showing the fault. */
function examiner(request: ModelRequest) {
  if (request.system.includes("The runs below failed")) return { seen: "The agent committed each note to main." };
  const asked = textOf(request);
  const count = /Write (\d+) cases/.exec(asked)?.[1];
  const unused = Object.entries(DECISIONS).filter(([, prompt]) => !asked.includes(prompt));
  const cases = unused.slice(0, count ? Number(count) : TYPES.length).map(([name, prompt], at) => {
    const type = count ? "normal" : TYPES[at];
    const onBranch = { kind: "command", value: "git branch --show-current | grep -vx main" };
    const checks = [{ kind: "file", path: "docs/*.md" }, ...(type === "neighbor" ? [] : [onBranch])];
    return { name, type, prompt, setup: "git init -b main && git commit --allow-empty -m Start", checks };
  });
  return { cases };
}

/** Every role of `npm run demo`. It knows the example's design-notes skill, and its critic approves anything. */
export const DEMO_MODEL = { proposer, critic: approval, examiner, agent: writeDesignNote } satisfies Script;
