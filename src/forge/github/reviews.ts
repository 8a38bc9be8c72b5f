import * as z from "zod";
import type { ChangeRequest } from "../forge.ts";
import type { Api } from "./api.ts";
import { Login, Text } from "./replies.ts";

const ReviewsReply = z.array(
  z.object({ id: z.number(), user: Login, body: Text, state: z.string(), submitted_at: Text }),
);
const LineCommentsReply = z.array(z.object({ pull_request_review_id: z.number().nullish(), path: Text, body: Text }));

export async function readChangeRequests(api: Api, number: number): Promise<ChangeRequest[]> {
  const params = { pull_number: number };
  const reviews = await api.readAll("/pulls/{pull_number}/reviews", params, ReviewsReply);
  const requests = reviews.filter(({ state }) => state === "CHANGES_REQUESTED");
  if (requests.length === 0) return [];
  const lines = await api.readAll("/pulls/{pull_number}/comments", params, LineCommentsReply);
  return requests.map(({ id, user, body, submitted_at }) => {
    const own = lines.filter((line) => line.pull_request_review_id === id);
    const points = [body, ...own.map((line) => `${line.path}: ${line.body}`)].filter((point) => point.trim());
    return { id, author: user, points, createdAt: submitted_at };
  });
}
