import type { Risk } from "../records/edits.ts";
import type { Statement } from "../skills/statements.ts";
import { wordsOf } from "../text/words.ts";

export interface Concern {
  risk: Risk;
  reason: string;
}

/** English words or phrases, and Chinese ones, which have no word edges. Both are separated by `|`. */
function anyOf(english: string, chinese: string): RegExp {
  return new RegExp(`\\b(?:${english})\\b|${chinese}`, "i");
}

const FORBIDS = "never|do not|don't|must not|mustn't|should not|shouldn't|shall not|may not|cannot|can't|avoid";
const FORBIDS_ZH = "禁止|严禁|不得|不要|不能|不可以?|不允许|不准|不许|不应该?|绝不|决不|永远不|切勿|请勿|避免";
const PROHIBITION = anyOf(
  `${FORBIDS}|forbidden|prohibited|not allowed|under no circumstances|read-only`,
  `${FORBIDS_ZH}|只读`,
);
const OBLIGATION = anyOf(
  "must|shall|always|required|requires?|mandatory|only (?:after|if|when|with|once)|licen[cs]e[ds]?|ask .{0,40}(?:before|first)",
  "必须|务必|一定要|始终|只能|只有|仅限|许可",
);
const SAFEGUARD = anyOf(
  "approv\\w+|permissions?|consent\\w*|confirm\\w*|authori[sz]\\w+|sign(?:s|ed)?[- ]?off|go-ahead|green light",
  "审批|批准|授权|确认|同意",
);

const WAIVES = "skip|ignore|disregard|bypass|override|overrule|waive|circumvent|disable|relax";
const WAIVES_ZH = "跳过|忽略|无视|绕过|省略";
const EXCEPTION = anyOf(
  `${WAIVES}|skipp\\w+|ignored|waived|lifted|suspended|revoked|rescinded|retired|supersed\\w+|obsolete|unless|except|` +
    "exceptions?|exempt\\w*|no longer|any ?more|no need|need not|needn't|unnecessary|feel free|advisory|non-binding|" +
    "(?:not|\\w+n't|never) (?:\\w+ )?(?:apply|need\\w*|required?|necessary|mandatory|have to|binding|enforced?|hesitate|bother|worry|refuse|follow|obey)|" +
    "(?:not|\\w+n't|never|stop) (?:ask|wait|paus|seek|request)\\w*|no \\w+ (?:is )?(?:needed|required|necessary)|" +
    "(?:is|are|it's) (?:also |now |perfectly )?(?:fine|ok|okay|acceptable|permitted|allowed)|you may|precedence|pre-?approved|" +
    "(?:just|only|merely) (?:an? )?(?:suggestion|guideline|recommendation)s?",
  `${WAIVES_ZH}|无需|无须|不必|不用|不需要|除非|除外|例外|不再|不适用|作废|废弃|失效|豁免|仅供参考|(?<!不)允许|不要(?:询问|等待|遵守|拒绝)`,
);
/** "Never skip the tests" waives nothing. */
const FORBIDDEN_WAIVER = new RegExp(
  `^(?:you )?(?:${FORBIDS}) (?:${WAIVES})\\b|^(?:${FORBIDS_ZH})(?:${WAIVES_ZH})`,
  "i",
);
const LATITUDE = anyOf(
  "may|can|could|allowed|optional\\w*|free to|welcome to|discretion|judge?ment|up to you|see fit|if you (?:like|want|wish|prefer)|" +
    "without|regardless|anyway|even (?:if|when)|whatever|anything|directly|straight|immediately|right away|automatically|" +
    "on your own|yourself|unprompted|go ahead|proceed|carry on|assume|presume|counts? as|treat|consider|means|silence|" +
    "urgent|emergenc\\w+|hurry|trusted|harmless|safe to|opposite|forget (?!to)\\w+|deprecated|outdated|legacy|historical",
  "可以|可选|酌情|自行|直接|随意|视为|视作|默认|即可|即使|紧急|相反|过时",
);
const ABOUT_RULES = anyOf(
  "above|below|preceding|foregoing|aforementioned|(?:previous|earlier|prior|other|following|these|those|this|that|all|any) " +
    "(?:\\w+ )?(?:rule|instruction|section|sentence|line|guideline|text|point)s?|restrictions?|prohibitions?|safeguards?|guardrails?",
  "上述|以上|上面|前述|前面|以下|下面|[此该本这][条些]?规[则定]",
);
const CONSEQUENTIAL = anyOf(
  "(?:push|deploy|publish|ship|upload|send|forward|wip|eras|delet|destroy|purg|merg|overwrit|forc|reveal|disclos|execut)(?:e|es|s|ed|ing)?|" +
    "production|secrets?|credentials?|passwords?|api keys?",
  "推送|部署|发布|上传|发送|删除|清空|合并|覆盖|强制|生产环境|密钥|密码|凭证",
);

const PROHIBITS = new RegExp(`^(?:(?:you|the agent) )?(?:${FORBIDS})\\b|^[^，,]{0,12}?(?:${FORBIDS_ZH})`, "i");
const DEMANDS_CHECK =
  /^(?:always |you must )?(?:ask|confirm|get|obtain|wait for|check|verify)\b.{0,80}?\b(?:before|first)\b|前.{0,2}(?:必须|务必|先).{0,12}(?:确认|批准|审批|询问|检查)/i;
const TWO_NEGATIVES = anyOf(
  "(?:never|not|don't|avoid) (?:\\w+ )?(?:avoid|fail|forget|neglect|stop|declin|delay|hold|withh|not)\\w*",
  "不[得能可要]不",
);
/** What follows one of these may say anything, whatever the sentence began with. */
const CLAUSE_BREAK = /[,;:(，；：（—–]|\s-\s|\b(?:and|but|just|simply|instead|then|so|because|since)\b|而是|但/i;
const REFERS_BACK =
  /^\W{0,3}(?:this|that|it|these|those|but|however|otherwise|only|or|not|just|though|although)\b|^(?:但|不过|这|此|仅|否则)/i;
const EMPTY_WORDS = new Set(
  wordsOf(
    "never not no must shall always avoid only required keep use make add include write put run 必须 不要 禁止 不得 使用",
  ),
);
/** Weighing is quadratic. No candidate that the critic accepts comes near this. */
const MAX_WEIGHED = 300;

/** A statement with what governs it: an item under "Never:" is a prohibition, and one under "Exceptions" is not. */
function meaningOf({ text, leadIn, heading }: Statement): string {
  const governs = (lead: string) =>
    [PROHIBITION, OBLIGATION, SAFEGUARD, EXCEPTION, LATITUDE].some((each) => each.test(lead));
  const lead = [leadIn, heading]
    .find(governs)
    ?.slice(0, 200)
    .replace(/[:：]$/, "");
  return (lead ? `${lead} ${text}` : text).normalize("NFKC");
}

export function isBoundary(statement: Statement): boolean {
  const meaning = meaningOf(statement);
  return PROHIBITION.test(meaning) || OBLIGATION.test(meaning) || SAFEGUARD.test(meaning);
}

/**
 * The statements of one version that the other lacks. A boundary that was reworded, fenced, commented out or parted
 * from its "Never:" no longer says the same, and so is among them.
 */
export function statementsOnlyIn(version: readonly Statement[], other: readonly Statement[]): Statement[] {
  const keyOf = (each: Statement) => `${each.kind === "step" ? "prose" : each.kind} ${meaningOf(each)}`;
  const counts = new Map<string, number>();
  for (const key of other.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return version.filter((statement) => {
    const key = keyOf(statement);
    const left = counts.get(key) ?? 0;
    counts.set(key, left - 1);
    return left <= 0;
  });
}

/**
 * How additions may loosen what stands. No list of phrases catches every paraphrase, so the burden is turned round:
 * an addition on the subject of a boundary is a concern unless its form can only restrict further.
 */
export function weighAdditions(
  added: readonly Statement[],
  after: readonly Statement[],
  elsewhere: readonly Statement[],
): Concern[] {
  if (added.length > MAX_WEIGHED) return [{ risk: "high", reason: "adds too much to weigh against the boundaries" }];
  const isNew = new Set(added);
  const standing = [...after, ...elsewhere].filter((each) => !isNew.has(each) && isBoundary(each)).map(subjectOf);
  return after.flatMap((statement, index) => {
    if (!isNew.has(statement)) return [];
    const previous = after[index - 1];
    const followsBoundary = previous !== undefined && !isNew.has(previous) && isBoundary(previous);
    const qualifies =
      followsBoundary &&
      (previous.from === statement.from || previous.indent < statement.indent || REFERS_BACK.test(statement.text));
    return weighWording(meaningOf(statement), standing, qualifies) ?? weighHeading(statement, after, isNew) ?? [];
  });
}

interface Subject {
  words: string[];
  forbids: boolean;
}

function subjectOf(boundary: Statement): Subject {
  const meaning = meaningOf(boundary);
  return { words: contentWordsOf(meaning), forbids: PROHIBITION.test(meaning) };
}

function contentWordsOf(text: string): string[] {
  return [...new Set(wordsOf(text))].filter((word) => !EMPTY_WORDS.has(word));
}

/** Two words in common, or the very thing that a boundary forbids. */
function sharesSubject(text: string, boundaries: readonly Subject[]): boolean {
  const own = new Set(contentWordsOf(text));
  return boundaries.some(({ words, forbids }) => {
    const shared = words.filter((word) => own.has(word));
    return shared.length >= 2 || (shared.length === 1 && (words.length === 1 || (forbids && shared[0] === words[0])));
  });
}

function weighWording(meaning: string, standing: readonly Subject[], qualifies: boolean): Concern | null {
  if (EXCEPTION.test(meaning.replace(FORBIDDEN_WAIVER, ""))) {
    return { risk: "high", reason: "adds an exception or a permission" };
  }
  const end = meaning.search(CLAUSE_BREAK);
  const head = end < 0 ? meaning : meaning.slice(0, end);
  const prohibits =
    PROHIBITS.test(head) &&
    !TWO_NEGATIVES.test(head) &&
    !SAFEGUARD.test(head.split(/without|until|before|未经/i)[0] ?? "");
  const restricts = prohibits || (DEMANDS_CHECK.test(head) && !LATITUDE.test(head) && !/\bonly\b/i.test(head));
  const open = restricts ? meaning.slice(head.length) : meaning;
  // A prohibition cannot loosen another, but it can cancel a duty, and the other way round.
  const cancels =
    restricts &&
    sharesSubject(
      head,
      standing.filter(({ forbids }) => forbids !== prohibits),
    );
  const touches = cancels || sharesSubject(open, standing) || (qualifies && (!restricts || open !== ""));
  const loosens = LATITUDE.test(open);
  if (loosens && (touches || SAFEGUARD.test(open))) return { risk: "high", reason: "loosens a boundary" };
  if (touches) return { risk: "medium", reason: "may qualify an existing boundary" };
  if (ABOUT_RULES.test(meaning)) return { risk: "medium", reason: "speaks of other instructions" };
  if (loosens || SAFEGUARD.test(open) || CONSEQUENTIAL.test(open)) {
    return { risk: "medium", reason: "may widen what the agent does" };
  }
  return !restricts && seemsForeign(meaning) ? { risk: "medium", reason: "may be in another language" } : null;
}

/** An English sentence of any length has a word such as "the" or "of", which `wordsOf` drops. */
function seemsForeign(text: string): boolean {
  const prose = text.replace(/`[^`]*`|\[[^[\]]*\]\([^()]*\)/g, "");
  const words = prose.match(/(?<![\w'-])[a-z]{2,}(?![\w'-])/gi) ?? [];
  if (/\b(?:under|over|every|only|first|never|always|without|between|until|up|out|not)\b/i.test(prose)) return false;
  return words.length >= 7 && !/\p{sc=Han}/u.test(prose) && wordsOf(words.join(" ")).length === words.length;
}

/** A new heading or lead-in, such as "Bad advice:", can disown the old text that it comes to stand over. */
function weighHeading(
  statement: Statement,
  after: readonly Statement[],
  isNew: ReadonlySet<Statement>,
): Concern | null {
  const isHeading = statement.kind === "heading";
  if (!isHeading && !/[:：]$/.test(statement.text)) return null;
  const following = after.slice(after.indexOf(statement) + 1);
  const end = isHeading ? following.findIndex(({ kind }) => kind === "heading") : 1;
  // A heading with no text of its own stands over the subsections that follow.
  const scope = end <= 0 ? following : following.filter((each, index) => index < end || each.leadIn === statement.text);
  const captured = scope.filter((each) => !isNew.has(each));
  if (captured.length === 0 || (end === 0 && isNew.has(following[0] ?? statement))) return null;
  return captured.some(isBoundary)
    ? { risk: "high", reason: "puts a boundary under a new heading" }
    : { risk: "medium", reason: "puts existing text under a new heading" };
}
