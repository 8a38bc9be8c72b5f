/** A folder imports only from those before it, so that no two can form a cycle. */
const ORDER =
  "base git forge models skills evaluation evidence ledger propose harvest trials plan engine app cli".split(" ");

const within = (folders) => `^src/(${folders.join("|")})/`;

export default {
  forbidden: [
    ...ORDER.slice(0, -1).map((folder, place) => ({
      name: `${folder}-imports-upwards`,
      from: { path: within([folder]) },
      to: { path: within(ORDER.slice(place + 1)) },
    })),
    { name: "in-no-layer", from: {}, to: { path: "^src/", pathNot: within(ORDER) } },
    { name: "evaluation-knows-no-forge", from: { path: within(["evaluation"]) }, to: { path: within(["forge"]) } },
    { name: "imports-test-code", from: { path: "^src/" }, to: { path: "^(test|bench|scripts)/" } },
    { name: "run-time-cycle", from: {}, to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } } },
  ].map((rule) => ({ ...rule, severity: "error" })),
  options: {
    includeOnly: "^(src|test|bench|scripts)/",
    tsPreCompilationDeps: true,
    tsConfig: { fileName: "tsconfig.json" },
  },
};
