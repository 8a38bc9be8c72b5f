export const COMMITS = "skills/commit-messages/SKILL.md";
export const NOTES = "skills/release-notes/SKILL.md";

/** A small repository: two skills, of which one has a dead link. */
export const SKILLS: Record<string, string> = {
  [COMMITS]: `---
name: commit-messages
description: Writes a git commit message for a staged change. Use when asked to commit.
---

# Commit messages

## Subject

- Use the imperative mood.
- Start with the area; see [the areas](references/area.md).

## Body

- Say why the change was needed.
- Wrap lines at 80 columns.

## Boundaries

- Never push without the user's approval.
`,
  "skills/commit-messages/references/areas.md": "# Areas\n\n- api\n- cli\n",
  [NOTES]: `---
name: release-notes
description: Drafts release notes from merged pull requests. Use when asked what changed in a version.
---

# Release notes

## Structure

- Group entries under Added, Changed and Fixed.
- Write one line for each entry.
`,
  "README.md": "# Example\n",
};

/** With no model, this is a `keep`. */
export const DEAD_LINK = {
  title: "commit-messages has a dead link",
  body: "The link to `references/area.md` is dead.",
};

/** With no model, this adds one line, and is a `pending_promote`. */
export function expecting(skill: string, expectation: string, title = `${skill} gets something wrong`) {
  return { title, body: `### Skill\n\n${skill}\n\n### What should have happened\n\n${expectation}` };
}

export function replacing(skill: string, current: string, suggested: string) {
  return {
    title: `${skill} has a wrong line`,
    body: `In \`${skill}\`:\n\n\`\`\`diff\n-${current}\n+${suggested}\n\`\`\``,
  };
}
