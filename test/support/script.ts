import { vi } from 'vitest';
import { complete, write } from '../../src/testing/index.ts';

/** Resolves with the first truthy value of `probe`. */
export function until(probe) {
  return vi.waitUntil(probe, { timeout: 50_000, interval: 5 });
}

/** A model call that is never answered. */
export function never() {
  return new Promise(() => {});
}

/** A task that adds one file. */
export function adds(file, fields = {}) {
  return { ...fields, script: [[write(file, `${file}\n`), complete(`Added ${file}.`)]] };
}

export function requestsOf({ model }, who) {
  return model.requests.filter((request) => request.who === who);
}

/** Every call that an agent has heard the result of, in order. */
export function callsOf(team, who) {
  return requestsOf(team, who).flatMap((request) => request.last);
}

/** Every letter that has entered an agent's history, in order. */
export function mailOf(team, who) {
  return requestsOf(team, who).flatMap((request) => request.mail);
}

export function statesOf({ tasks }) {
  return Object.fromEntries(tasks.map(({ id, state }) => [id, state]));
}

export function filesOn({ repo }, revision) {
  return repo.git('ls-tree', '-r', '--name-only', revision).split('\n');
}

export async function commitsOf(stored) {
  const commits = [];
  for await (const batch of stored.commits()) commits.push(...batch);
  return commits;
}
