import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UsageError } from '../../../machines/shared/errors.ts';
import { frozenOf } from '../../run/frozen.ts';
import type { LocateOptions } from '../../run/options.ts';
import type { Parts } from '../../run/parts.ts';
import { PRIVATE_FILE } from '../../store/disk.ts';
import { type Status, statusOf } from '../../views/status.ts';
import { runAsUser, type User } from '../../workspace/git/as-user.ts';
import { mergeBase, resolveCommit } from '../../workspace/git/commits.ts';
import { withoutUrlCredentials } from '../../workspace/git/credentials.ts';
import { branchRef, runRef } from '../../workspace/git/refs.ts';
import { type Repository, requireCommit } from '../../workspace/git/repository.ts';
import { spawnGit } from '../../workspace/git/run.ts';
import { failuresOnly } from '../failures.ts';
import { messageFor, subjectOf } from '../message.ts';
import { runToDeliver } from '../runs.ts';
import { testsChangedSince } from './changed-tests.ts';
import { choiceFor, keepChoice } from './choice.ts';
import type { Draft, Ends } from './forge.ts';
import { connect, endsOf, forgeByName } from './forges.ts';
import { baseOn, type RouteOptions, routeOf } from './remote.ts';
import { assertNoSecrets, secretsOf } from './secrets.ts';
import { bodyOf, updatedBody } from './text.ts';

export interface PullRequestOptions extends LocateOptions, RouteOptions {
  /** Of a new request. By default it is made from the team's commits. */
  title?: string;
  /** Opens a new request as a draft. */
  draft?: boolean;
  signal?: AbortSignal;
}

interface Pushed {
  remote: string;
  base: string;
  /** The remote that has the base. For a fork, it is not the one that was pushed to. */
  baseRemote: string;
  /** How many commits of the user's own went along, since the base lacks them. */
  ownCommits: number;
}

export type PullRequestResult = { status: Status } & (
  | (Pushed & { kind: 'opened' | 'updated'; url: string })
  /** Nobody is logged in to `host`, or the remote is a folder and has none. A person opens the request, at `url` if one is known, with the text in `file`. */
  | (Pushed & {
      kind: 'pushed';
      host: string | undefined;
      url: string | undefined;
      title: string;
      file: string;
    })
  /** The base already has all that the run made. */
  | { kind: 'nothing'; base: string }
  /** The remote or a hook refused the push. */
  | { kind: 'refused'; output: string }
);

const TITLE_LENGTH = 200;

/** Hosts such as Gitea and Bitbucket answer a push with the page for a request. */
const OFFERED_ADDRESS = /^remote:\s+(https?:\/\/\S+)/m;

/** The last commit of the branch that the base is known to have. */
async function sharedWith(repository: Repository, tip: string, bases: string[]) {
  for (const base of bases) {
    const commit = await resolveCommit(repository, base);
    if (commit) return mergeBase(repository, tip, commit);
  }
  return null;
}

async function countCommits({ root }: Repository, ...range: string[]): Promise<number> {
  return Number(
    (await spawnGit(root, ['rev-list', '--count', '--no-merges', ...range, '--'])).stdout,
  );
}

async function openOrUpdate(user: User, ends: Ends, draft: Draft) {
  const { forge, api } = (await connect(user, ends)) ?? {};
  if (!forge || !api) return undefined;

  const present = await forge.find(api, ends);
  if (!present) return { kind: 'opened', url: (await forge.create(api, ends, draft)).url } as const;

  await forge.describe(api, ends, present, updatedBody(present.body, draft.body));
  return { kind: 'updated', url: present.url } as const;
}

/** Pushes a run's branch, and opens or updates its request. It never forces a push. */
export async function openPullRequest(
  options: PullRequestOptions,
  parts: Parts,
): Promise<PullRequestResult> {
  const { env = process.env, signal, draft: isDraft = false } = options;
  const { run, world, tally } = await runToDeliver(options, parts);
  const { repository, directory, cluster } = run.location;
  const user = { root: repository.root, env, signal };
  const choice = choiceFor(directory, options);
  const route = await routeOf(user, choice);
  await cluster?.fetchBranch(run.id);

  const secrets = await secretsOf(run.location, world, env);
  const mask = (text: string) => secrets.mask(text);
  // Masked before any text is cut or escaped, after which a value would not be found.
  const status: Status = JSON.parse(JSON.stringify(statusOf(world, tally)), (_, value) =>
    typeof value === 'string' ? mask(value) : value,
  );

  const { origin, unsaved } = frozenOf(world).beginning;
  const [remote, branch] = [route.source.name, status.branch];
  const tip = await requireCommit(repository, branchRef(run.id));
  const { name: base, commit } = await baseOn(user, route, choice.base !== undefined);
  const known = [commit, `refs/remotes/${route.target.name}/${base}`];
  const shared = (await sharedWith(repository, tip, known)) ?? origin;
  const firstBase = await resolveCommit(repository, runRef(run.id, 'base'));
  if (tip === shared || tip === firstBase) return { kind: 'nothing', base, status };

  await assertNoSecrets(repository, secrets, { remote, branch, tip, shared });
  const subject = options.title?.trim() || (await messageFor(repository, world, shared, mask));
  const title = subjectOf(mask(subject), TITLE_LENGTH);
  status.tests_changed = (await testsChangedSince(repository, world, { shared, tip })).map(mask);
  const body = bodyOf(status, tip);

  const flags = ['--no-follow-tags', '--recurse-submodules=no'];
  const refspec = `${tip}:${branchRef(run.id)}`;
  const { code, output } = await runAsUser(user, ['git', 'push', ...flags, '--', remote, refspec]);
  if (code !== 0) {
    return { kind: 'refused', output: failuresOnly(withoutUrlCredentials(mask(output))), status };
  }

  keepChoice(directory, choice);

  const [all, teams] = await Promise.all([
    countCommits(repository, tip, `^${shared}`),
    countCommits(repository, '--first-parent', tip, `^${shared}`, `^${unsaved ?? origin}`),
  ]);
  const pushed = { remote, base, baseRemote: route.target.name, ownCommits: all - teams, status };
  const ends = endsOf(route, branch);
  const address =
    (ends && forgeByName(ends)?.address(ends, base)) ??
    OFFERED_ADDRESS.exec(output)?.[1] ??
    ends?.target.web;

  const request =
    ends &&
    (await openOrUpdate(user, ends, { base, title, body, isDraft }).catch((cause) => {
      const next = `Run \`partitur pr\` again, or open the request at ${address}`;
      const message = `${branch} is pushed, but ${messageOf(cause)}\n${next}`;
      throw new UsageError(message, { code: 'REFUSED', cause });
    }));
  if (request) return { ...pushed, ...request };

  const file = join(directory, 'pull-request.md');
  writeFileSync(file, `${body}\n`, { mode: PRIVATE_FILE });
  return { ...pushed, kind: 'pushed', host: ends?.target.host, url: address, title, file };
}
