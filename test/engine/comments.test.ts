import { describe, expect, it, vi } from "vitest";
import { merge, write } from "../../src/engine/apply.ts";
import { readRemarks, type Observation } from "../../src/engine/read/facts.ts";
import type { Comment } from "../../src/forge/forge.ts";
import { marker, ownMarker } from "../../src/forge/markers.ts";
import { ID, SELF, ago, pull, snapshot } from "../support/snapshot.ts";

const STATUS = marker("status");

/** A forge with one thread, on which these authors have said these things. */
function threadOf(...said: [author: string, body: string][]) {
  const commentOf = (author: string, body: string, id: number): Comment => ({
    id,
    thread: 2,
    author,
    body,
    createdAt: ago(1),
    updatedAt: ago(1),
  });
  const comments = said.map(([author, body], id) => commentOf(author, body, id));
  const forge = {
    readComments: () => Promise.resolve([...comments]),
    createComment: vi.fn((_: number, body: string) => comments.push(commentOf(SELF, body, comments.length))),
    updateComment: vi.fn(),
    deleteComment: vi.fn(),
    readMergeObstacle: () => null,
    merge: vi.fn(() => null),
  };
  return { forge, seen: { ...snapshot(), project: { forge }, memo: new Map() } as unknown as Observation };
}

describe("a marked comment", () => {
  it.each([
    [SELF, `${marker("reply", "abc")}\nDone.`, ["reply", "abc"]],
    [SELF, `Quoted: ${STATUS}`, null],
    ["visitor", STATUS, null],
    ["other[bot]", STATUS, null],
  ])("by %s, %j, is known as %j", (author, body, words) => expect(ownMarker({ author, body }, SELF)).toEqual(words));

  it("of somebody else's is their remark", async () => {
    const { seen } = threadOf(["visitor", STATUS], [SELF, STATUS]);
    expect(await readRemarks(seen, 2)).toMatchObject([{ author: "visitor" }]);
  });

  it("of somebody else's is neither rewritten nor deleted, and does not stand in for skillmend's", async () => {
    const { seen, forge } = threadOf(["visitor", `${STATUS}\nMine.`]);
    await write(seen, { do: "comment", thread: 2, body: `${STATUS}\nRecorded.` });
    expect(forge.createComment).toHaveBeenCalledOnce();
    expect([...forge.updateComment.mock.calls, ...forge.deleteComment.mock.calls]).toEqual([]);
  });

  it("of skillmend's is updated, and the oldest of two is kept", async () => {
    const { seen, forge } = threadOf([SELF, STATUS], [SELF, STATUS]);
    await write(seen, { do: "comment", thread: 2, body: `${STATUS}\nRecorded.` });
    expect(forge.updateComment.mock.calls).toEqual([[2, 0, `${STATUS}\nRecorded.`]]);
    expect(forge.deleteComment.mock.calls).toEqual([[2, 1]]);
  });

  it.each([
    [SELF, 0],
    ["visitor", 1],
  ])("by %s that tells of a refused merge leaves %i tries", async (author, tries) => {
    const refusal = marker("refused", "abc");
    const { seen, forge } = threadOf([author, `${marker("merge")}\n${refusal}`]);
    await merge(seen, { do: "merge", candidate: ID, pull: pull(), refusal, obstacle: null });
    expect(forge.merge).toHaveBeenCalledTimes(tries);
  });
});
