/** Every fixed limit on input. Each is set above real use; past it, input is refused at once. */
export const LIMITS = {
  /** One report with its follow-ups. GitHub's own limit on a body. */
  reportCharacters: 65_536,
  problemsPerReport: 10,
  /** Sensitive values of one text that are looked for in the skills. Further ones are redacted unseen. */
  knownValuesPerText: 100,
  /** One Markdown or case file. The largest seen in public skills is 144 KB. */
  fileBytes: 1_048_576,
  /** Block quotes and lists inside each other. */
  markdownNesting: 32,
  editsPerCandidate: 20,
  editCharacters: 65_536,
  casesPerSkill: 500,
  turnsPerCase: 20,
  /** Model calls of the built-in agent. */
  stepsPerTurn: 40,
  otherSkillsPerRun: 200,
  /** Changed files that a run's record holds. */
  changesPerRun: 100,
  inputsPerCase: 1000,
  inputBytesPerCase: 16_777_216,
  /** A scaffold script with the files beside it, which become one command. */
  scaffoldBytes: 65_536,
  /** One regular expression of a case, against one answer. */
  patternMilliseconds: 200,
  /** Of each stream of one command in a sandbox. Its start and its end are kept. */
  sandboxOutputBytes: 200_000,
  sandboxMemoryBytes: 2_147_483_648,
  /** The heap of the virtual sandbox's shell. */
  virtualMemoryBytes: 536_870_912,
  sandboxProcesses: 512,
  sandboxFileBytes: 67_108_864,
  sandboxDiskBytes: 268_435_456,
  sandboxFiles: 50_000,
  /** The contents that one snapshot keeps. */
  snapshotBytes: 16_777_216,
  /** What an agent program prints, and one request or reply of its model. */
  programBytes: 33_554_432,
  programCallsPerTurn: 100,
  answerCharacters: 200_000,
  /** What a model is shown of one skill. */
  promptSkillCharacters: 120_000,
  claimsPerEdit: 20,
  /** Files that are searched for the source of a claim. */
  sourceFiles: 100,
  /** People's pull requests that one pass reads. The rest wait for the next. */
  pullsPerPass: 30,
  /** What one review reads: the changed files of skills, and the whole text of those that are parsed. */
  skillsPerPull: 100,
  filesPerPull: 500,
  linesPerPull: 25_000,
  /** Added sentences of one file that are weighed against its boundaries. */
  sentencesWeighed: 500,
  conversationsPerTrial: 200,
  /** A longer line is an image or a dump, and is skipped. */
  transcriptLineBytes: 4_194_304,
  /** A transcript that is one JSON document, which cannot be read in parts. */
  transcriptDocumentBytes: 16_777_216,
  /** Those that a model reads in one harvest. The rest wait for the next. */
  excerptsPerHarvest: 200,
  excerptCharactersPerHarvest: 4_000_000,
  /** One command of `afterEdit`. A pass waits for it. */
  afterEditSeconds: 60,
  afterEditFiles: 200,
  afterEditFileBytes: 8_388_608,
  /** A longer one is left out of descriptions. */
  pullTemplateBytes: 20_000,
  /** A PR body, comment or check summary. GitHub counts the last in bytes. */
  bodyBytes: 60_000,
} as const;
