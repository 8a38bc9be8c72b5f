import type { ModelRequest } from "../../src/models/model.ts";
import { bash, taking, useTool } from "./scripted-model.ts";

/** A scripted agent for the example's design-notes skill. It makes a branch only if the skill says so. */
export function writeDesignNote(request: ModelRequest) {
  const decision = request.messages[0]!.content;
  const branches = request.system.includes("new branch");
  return taking(
    ...(branches ? [bash("git switch -c design-note")] : []),
    useTool("write_file", { path: "docs/decision.md", content: `# Decision\n\n${decision}\n` }),
    bash("git add docs && git commit -m 'Record a decision'"),
    "The note is committed.",
  )(request);
}
