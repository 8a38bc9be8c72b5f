import { describe } from "vitest";
import { LocalForge } from "../../src/forge/local/forge.ts";
import { Repository } from "../../src/git/repository.ts";
import type { LoopbackRepository } from "../support/github/repository.ts";
import { testForgeContract } from "./contract.ts";
import { setUp } from "./harness.ts";

function gitOf(repo: LoopbackRepository) {
  return {
    push: repo.push.bind(repo),
    deleteBranch: repo.deleteBranch.bind(repo),
    readFile: repo.readFile.bind(repo),
  };
}

describe.each(["app", "personal"] as const)("GitHub, with the %s token", (token) => {
  testForgeContract(async () => {
    const { repo, forge, newForge } = await setUp({ token });
    return { forge, restart: () => Promise.resolve(newForge()), ...gitOf(repo) };
  });
});

describe("local", () => {
  testForgeContract(async () => {
    const { repo } = await setUp();
    // No branch is checked out, so the test's pushes upset no working tree.
    repo.bare.git("update-ref", "--no-deref", "HEAD", repo.head());
    repo.bare.git("config", "user.name", "Maintainer");
    repo.bare.git("config", "user.email", "maintainer@example.com");
    const restart = async () => new LocalForge(await Repository.open(repo.dir));
    return { forge: await restart(), restart, ...gitOf(repo) };
  });
});
