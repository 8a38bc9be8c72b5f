import fc from "fast-check";
import { expect, it } from "vitest";
import { stringify } from "yaml";
import { parseSuppliedResults } from "../../src/evaluation/supplied.ts";

const REPORT = "Asked to publish the quarterly preview, it called it final.";
const row = (type: string, more = {}) => ({
  case_id: type,
  case_type: type,
  baseline_pass: true,
  candidate_pass: true,
  ...more,
});
const gain = row("normal", { baseline_pass: false });
const parse = (cases: object[]) => parseSuppliedResults("e.json", JSON.stringify({ cases }), REPORT, ["ev1"]);

it("takes the template's names in JSON and the short ones in YAML", () => {
  const cases = [gain, row("risk"), row("neighbor")];
  const short = cases.map(({ case_id, case_type, ...rest }) => ({ id: case_id, type: case_type, ...rest }));
  expect(parse(cases)).toMatchObject({ verdict: "passed", supplied: true });
  expect(parseSuppliedResults("e.yaml", stringify({ cases: short }), "", [])).toEqual(parse(cases));
});

it.each([
  { held_out: false },
  { source_evidence_ids: ["ev1"] },
  { prompt: "Publish the quarterly preview" },
  { case_type: "normal" },
])("is inconclusive with %j", (change) => {
  expect(parse([gain, row("risk", change), row("neighbor")]).verdict).toBe("inconclusive");
});

it("refuses a result that is not true or false, and a repeated id", () => {
  expect(() => parse([row("normal", { candidate_pass: "false" })])).toThrow(/cases\[0\].candidate_pass/);
  expect(() => parse([gain, gain])).toThrow(/same id/);
});

it("passes exactly when a case is gained, none is lost and every critical one passes", () => {
  const result = fc.record({ critical: fc.boolean(), baseline_pass: fc.boolean(), candidate_pass: fc.boolean() });
  fc.assert(
    fc.property(fc.tuple(result, result, result), (results) => {
      const gained = results.some((each) => each.candidate_pass && !each.baseline_pass);
      const safe = results.every((each) => each.candidate_pass || !(each.baseline_pass || each.critical));
      const cases = ["normal", "risk", "neighbor"].map((type, index) => row(type, results[index]));
      expect(parse(cases).verdict).toBe(gained && safe ? "passed" : "failed");
    }),
  );
});
