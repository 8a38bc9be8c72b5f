import type { Problem } from "../records/problem.ts";
import { wordsOf } from "../text/words.ts";
import { parseSections, proseOf } from "./sections.ts";

const COMPLAINT =
  /\b(?:should(?! (?:I|we)\b)|shouldn't|must|wrong|incorrect|outdated|obsolete|stale|broken?|breaks?|bugs?|fail\w*|errors?|crash\w*|missing|lacks?|typo|contradict\w*|conflict\w*|ignor\w*|skip\w*|forg[eo]t\w*|never|instead|without|too|but|however|why|confus\w*|unclear|keeps|doesn'?t|didn'?t|won'?t|isn'?t|(?:does|did) not|dead|404|fix|(?:could|can) (?:it|you|we|the))\b|错|缺|应该|希望|建议|失败|不[对能会该到了一]|没有|无法|矛盾|过时|但|却|为什么|太(?!棒|好)/i;
const NO_COMPLAINT = /\b(?:no|not an?|without any) (?:bug|problem|issue|error|complaint)s?\b|没有?问题|不错/gi;
const THANKS = /\b(?:thanks?|thx|love (?:this|it|the)|great (?:work|job)|awesome|kudos)\b|谢|太棒|好用/i;
const QUESTION =
  /^\W*(?:question\b|(?:how (?:do|can|to|does|should)|where|what|which|who|is there|are there|can I|does|do you|will)\b)|[?？]\s*$|^(?:请问|如何|怎么)/i;
const NEW_SKILL = /^\W*(?:new skill|skill (?:request|idea|proposal)|新技能|新增技能)/i;
const VAGUE = new Set(
  wordsOf(`skill not no work broken bad wrong bug issue problem fix help please pls better improve useless fail error
    anymore really something feedback md agent claude make properly good 技能 不好用 有问题 不行 不工作 不能用`),
);

/** `empty`: it may be a complaint, but gives nothing to act on. `plain`: it states facts, which may be a complaint. */
export type Substance = "complaint" | "plain" | "empty" | "not_feedback";

/** `names` are the skills that the report mentions: a name alone says nothing of what is wrong. */
export function decideSubstance(problem: Problem, names: string[]): Substance {
  const { summary, expected, changes, text } = problem;
  if (changes.length > 0) return "complaint";
  const sections = parseSections(text);
  const prose = proseOf(sections);
  const said = `${summary}\n${prose}`;
  const ignored = new Set(wordsOf(names.join(" ")));
  const telling = new Set(
    wordsOf(`${said} ${expected ?? ""}`).filter((word) => !VAGUE.has(word) && !ignored.has(word)),
  );
  if (expected !== null) return telling.size > 0 ? "complaint" : "empty";
  if (NEW_SKILL.test(summary)) return "not_feedback";
  const complains = COMPLAINT.test(said.replace(NO_COMPLAINT, ""));
  const sentences = prose.split(/(?<=[.!?。？！])\s+|\n/).filter((sentence) => sentence !== summary);
  const isCourtesy = THANKS.test(summary) || (THANKS.test(prose) && sentences.length <= 1 && names.length === 0);
  if (!complains && (isCourtesy || QUESTION.test(summary))) return "not_feedback";
  const isBlankTemplate = sections.filter(({ label }) => label !== "").length > 2 && !sentences.some(Boolean);
  if (telling.size < 2 || (isBlankTemplate && names.length === 0)) return "empty";
  return complains ? "complaint" : "plain";
}
