import { SkillmendError } from "../../base/errors.ts";

/** An empty answer skips the step. */
export interface Questions {
  confirm(message: string): Promise<boolean>;
  text(message: string, initial: string, findFault: (answer: string) => string | undefined): Promise<string>;
  secret(message: string): Promise<string>;
  choose(message: string, choices: string[]): Promise<string>;
}

export async function openQuestions(command = "init"): Promise<Questions> {
  const prompts = await import("@clack/prompts");
  async function answerTo<Answer>(question: Promise<Answer | symbol>): Promise<Answer> {
    // End of input leaves the prompt unanswered, and the process just ends.
    process.exitCode = 1;
    const answer = await question;
    if (typeof answer === "symbol")
      throw new SkillmendError("refused", "Stopped.", `Run "skillmend ${command}" to go on.`);
    process.exitCode = 0;
    return answer;
  }
  return {
    confirm: (message) => answerTo<boolean>(prompts.confirm({ message, initialValue: false })),
    async text(message, initialValue, findFault) {
      const validate = (answer = "") => (answer.trim() ? findFault(answer.trim()) : undefined);
      return (await answerTo<string>(prompts.text({ message, initialValue, validate }))).trim();
    },
    secret: async (message) => ((await answerTo<string | undefined>(prompts.password({ message }))) ?? "").trim(),
    choose(message, choices) {
      const options = [{ value: "", label: "Not now" }, ...choices.map((value) => ({ value }))];
      return answerTo<string>(prompts.select({ message, options, maxItems: 10 }));
    },
  };
}
