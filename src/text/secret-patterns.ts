export interface Pattern {
  kind: string;
  /** What is sensitive is the group named `value`, which ends the match, or else the whole match. */
  pattern: RegExp;
  /** Whether a match is the real thing, where its shape alone does not say. */
  isReal?: (value: string) => boolean;
}

const PLACEHOLDER =
  /^(?:[$%]\{?\w+\}?%?$|\$[({]|[<[{(]|\.\.\.|…)|(?:\.\.\.|…)$|x{4}|\*{3}|example|placeholder|change[-_]?(?:me|it|this)|(?:^|[-_])(?:your|dummy|fake|sample|redacted)|[-_]here$|^(?:my|test|new|old|db)?[-_]?(?:pass(?:wo?r?d)?|pwd|secret|token|(?:api)?[-_]?key)$/i;
/** A type, a keyword, or code that fetches the secret from elsewhere. */
const CODE =
  /^(?:str(?:ing)?|bool(?:ean)?|int|number|none|null|nil|undefined|true|false|required|optional|await|new)!?$|^[a-z_][\w.#]*[([<]|^[a-z_]+(?:[?!]?\.[a-z_]\w*)+!?$/i;
const VARIABLE = /^[A-Z]+(?:_[A-Z\d]+)+$/;

function isPlaceholder(value: string): boolean {
  return PLACEHOLDER.test(value) || VARIABLE.test(value);
}

const isLiteral = (value: string) => !isPlaceholder(value) && !CODE.test(value);
const isUnlikeAWord = (value: string) => isLiteral(value) && /[a-z]/i.test(value) && /[\d@#$%^&+]|!\w/.test(value);
const isPassword = (value: string) => isUnlikeAWord(value) || /^\d{4,}$/.test(value);
const isRandom = (value: string) =>
  isLiteral(value) && /[a-z]/i.test(value) && /\d|[a-z]{20}|[A-Z]{20}|(?:[a-z]{1,2}[A-Z]{1,2}){5}/.test(value);

const PASSWORD = String.raw`(?:pass(?:word|wd|phrase)|(?<![a-z])pwd|_pass|密码|口令)`;
const KEY = String.raw`(?:(?:api|access|secret|private|account|auth|signing|encryption|license)[ _-]?key|(?<!cache|sort|partition|primary|foreign|public)_key|secret|密钥|秘钥)`;
const TOKEN = String.raw`(?:token|令牌)`;
const ASSIGNED = String.raw`(?:["'\x60]|\*\*)?[ \t]{0,20}(?::=|=>|[:=：])(?:\*\*)?[ \t]{0,20}`;
const STATED = String.raw`(?: (?:for|of) [\w .-]{1,30}?)?[ \t]{0,3}(?:(?:is|was|to|就?是|改?为|改成)[:：]?[ \t]{0,3})?`;
const OPEN = String.raw`["'\x60“「]`;
const QUOTED = String.raw`${OPEN}(?<value>[^\s"'\x60”」][^\n"'\x60”」]{2,199})(?=["'\x60”」])`;
/** Printable ASCII up to a quote or bracket, less the punctuation that ends a sentence. */
const BARE = String.raw`(?<value>[!#-&(*-+\--:<-_a-z{~]{3,4000}[\w!#-&*+/=@^~-])`;
const LONG = String.raw`${OPEN}?(?<value>[\w+/~-][\w+/.~-]{10,4000}[\w+/~-]={0,2}\(?)`;
const anyCase = (source: string) => new RegExp(source, "gim");

/** Repeats are bounded or start only at the edge of a run, so that no pattern backtracks on hostile text. */
export const CREDENTIALS: Pattern[] = [
  {
    kind: "key",
    pattern:
      /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:(?:\s|\\n){1,20}[\w-]{1,20}: [\w,-]{1,80}){0,3}(?:(?:[\s>]|\\n)+[\w+/=]{16,})+(?:[\w+/=\s\\>]{0,40}-----END [A-Z ]{1,40}-----)?/g,
  },
  {
    kind: "token",
    pattern:
      /(?<![A-Za-z\d])(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|npm_(?=[A-Za-z\d]{36}))[\w-]{16,}(?:\.[\w-]{8,})*|(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}/g,
    isReal: (value) => !/x{8}|your|example/i.test(value),
  },
  {
    kind: "key",
    pattern: /(?<![\w-])(?:(?:sk-|[sr]k_(?:live|test)_|whsec_|sb_secret_|AIza)[\w-]{20,}|A[KS]IA[A-Z\d]{16}\b)/g,
    isReal: (value) => !/x{8}|your|example/i.test(value) && /[A-Z\d]/.test(value),
  },
  { kind: "password", pattern: /:\/\/[^\s:/@]{0,100}:(?<value>[^\s/]{1,1000})(?=@[\w[])/g, isReal: isLiteral },
  { kind: "token", pattern: /https?:\/\/(?<value>[\w-]{20,1000})(?=@|:x-oauth-basic@)/g, isReal: isRandom },
  {
    kind: "cookie",
    pattern: anyCase(
      String.raw`cookies?(?:${ASSIGNED}| )["']?(?<value>[\w.-]{1,80}=[^\s"'\x60;]+(?:; ?[\w.-]{1,80}=[^\s"'\x60;]+)*)`,
    ),
    isReal: (value) => value.split(";").some((pair) => isLiteral(pair.slice(pair.indexOf("=") + 1))),
  },
  {
    kind: "cookie",
    pattern: anyCase(String.raw`(?:cookie|sess(?:ion)?_?id|session|\bsid)(?:${ASSIGNED}|${STATED})${LONG}`),
    isReal: isRandom,
  },
  { kind: "token", pattern: anyCase(String.raw`\bbearer ${LONG}`), isReal: isRandom },
  {
    kind: "token",
    pattern: anyCase(String.raw`authorization${ASSIGNED}["']?(?:basic|bearer|token) ${LONG}`),
    isReal: isLiteral,
  },
  { kind: "password", pattern: anyCase(`${PASSWORD}(?:${ASSIGNED}|${STATED})(?<!\\w)${QUOTED}`), isReal: isLiteral },
  { kind: "password", pattern: anyCase(`${PASSWORD}(?:${ASSIGNED}|${STATED})(?<![a-z])${BARE}`), isReal: isPassword },
  { kind: "password", pattern: anyCase(`${PASSWORD}=${BARE}`), isReal: isLiteral },
  { kind: "password", pattern: anyCase(`${PASSWORD}${ASSIGNED}${BARE}$`), isReal: isLiteral },
  {
    kind: "password",
    pattern: anyCase(String.raw`\bcurl .{0,200}?(?:-u|--user) ["']?[\w.@-]{1,80}:${BARE}`),
    isReal: isLiteral,
  },
  { kind: "key", pattern: anyCase(`${KEY}(?:${ASSIGNED}|${STATED})(?<![a-z])${LONG}`), isReal: isRandom },
  { kind: "token", pattern: anyCase(`${TOKEN}(?:${ASSIGNED}|${STATED})(?<![a-z])${LONG}`), isReal: isRandom },
];

const EXAMPLE_HOST = /(?:^|[.@])example(?:\.(?:com|org|net))?$/i;
const ANYONE = /^(?:user(?:name)?|you|me|name|your\w*|runner|node|shared|public|linuxbrew|\.\.\.)$/i;
const PRIVATE_ADDRESS = String.raw`(?:10\.\d{1,3}|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d{1,3}\.\d{1,3}`;
const PRIVATE_DOMAIN = String.raw`internal|intranet|corp|lan`;
const REST_OF_URL = String.raw`(?:[:/?#][^\s<>"'\x60)\]\u3000-\uffef]*(?<![.,;:]))?`;

/** Only the part that names a person: the rest of the path often names the skill. */
export const HOME_PATH = {
  kind: "home path",
  pattern:
    /(?:(?<![\w.-])(?:\/mnt\/[a-z]|\/c)?\/(?:home|Users)\/|\b[A-Za-z]:[\\/]{1,2}[Uu]sers[\\/]{1,2})(?:\p{L}+ \p{L}+(?=\\)|[\p{L}\d_][\p{L}\d_.-]*(?<!\.))/gu,
  isReal: (path: string) => !ANYONE.test(path.split(/[\\/]/).at(-1) ?? ""),
};

export const PERSONAL_DETAILS: Pattern[] = [
  {
    kind: "internal URL",
    pattern: anyCase(
      String.raw`\b[a-z]{2,12}://(?:[^\s/@]{1,200}@|[^\s/@]{0,100}\[redacted \w+\]@)?[\w.-]+(?<!\.)${REST_OF_URL}`,
    ),
    isReal: (url) => isInternalHost(/\/\/(?:[^/]*@)?([\w.-]+)/.exec(url)?.[1] ?? "", url.startsWith("http")),
  },
  {
    kind: "e-mail",
    pattern: /(?<![\w.%+-])[\w.%+-]+@(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,24}\b/gi,
    isReal: (address) =>
      !EXAMPLE_HOST.test(address) && !/^(?:git|no-?reply|your|name)@|@your|\.(?:png|jpe?g|svg|webp|md)$/i.test(address),
  },
  {
    kind: "internal URL",
    pattern: anyCase(
      String.raw`(?<![\w.-])(?:${PRIVATE_ADDRESS}(?=:\d|/[a-z])|(?:[a-z\d-]{1,63}\.){2,8}(?:${PRIVATE_DOMAIN})(?![\w-]|\.\w))${REST_OF_URL}`,
    ),
    isReal: (url) => !url.startsWith("host.docker.internal"),
  },
  HOME_PATH,
  {
    kind: "phone",
    pattern:
      /(?<![\w.+/#-])(?:\+[1-9]\d{0,2}[ .-]?(?:\(\d{1,4}\)[ .-]?)?\d(?:[ .-]?\d){6,11}|(?:1[ -])?(?:\(\d{3}\) ?|\d{3}-)\d{3}[ -]\d{4}|\d{3}\.\d{3}\.\d{4}|1[3-9]\d[ -]?\d{4}[ -]?\d{4}|0\d{2,3}-\d{7,8})(?![\w-]|\.\d)/g,
    isReal: (number) => !/\d{4}-\d\d-\d\d/.test(number),
  },
  {
    kind: "phone",
    pattern:
      /(?:\b(?:phone|tel|mobile|whatsapp|call me)|电话|手机)[a-z 号码是.:：]{0,14}(?<value>\(?\d(?:[ ()-]{0,2}\d){6,13})/gi,
    isReal: (number) => !/\d{4}-\d\d-\d\d/.test(number),
  },
];

function isInternalHost(host: string, isWeb: boolean): boolean {
  if (/^(?:localhost|host|host\.docker\.internal)$/i.test(host) || EXAMPLE_HOST.test(host)) return false;
  if (!host.includes(".")) return isWeb;
  return new RegExp(
    String.raw`^${PRIVATE_ADDRESS}$|(?:^|\.)(?:${PRIVATE_DOMAIN})(?:\.|$)|\.(?:local|home\.arpa)$`,
    "i",
  ).test(host);
}
