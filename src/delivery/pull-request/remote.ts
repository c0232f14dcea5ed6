import { UsageError } from '../../../machines/shared/errors.ts';
import { listOf } from '../../../machines/shared/text.ts';
import { askGit, runAsUser, type User } from '../../workspace/git/as-user.ts';

/** A repository on a host. */
export interface Hosted {
  host: string;
  /** As in `owner/name`. */
  path: string;
  /** Its page. */
  web: string;
}

export interface Remote {
  name: string;
  /** Absent for a folder. */
  hosted?: Hosted;
}

/** Where a run's branch is pushed, and where it asks to be merged. They differ for a fork. */
export interface Route {
  source: Remote;
  target: Remote;
  /** The branch to merge into, as far as the user's own settings say. */
  base: string | undefined;
}

export interface RouteOptions {
  /** The remote to push to. By default, the one that `git push` would use. */
  remote?: string;
  /** The branch to merge into, or `REMOTE/BRANCH`. By default, the one that yours follows. */
  base?: string;
}

const SCP_STYLE = /^(?:[^@/]+@)?([^@/:]+):(?!\/\/)/;

async function hostedAt(user: User, address: string): Promise<Hosted | undefined> {
  const written = address.replace(SCP_STYLE, 'ssh://$1/');
  const url = URL.canParse(written) ? new URL(written) : undefined;
  if (!url?.hostname) return undefined;

  const path = url.pathname.replace(/^\/+|(\.git)?\/*$/g, '');
  if (url.protocol.startsWith('http')) {
    return { host: url.hostname, path, web: `${url.origin}/${path}` };
  }

  const host = (await behindAlias(user, url.hostname)).replace(/^(alt)?ssh\./, '');
  return { host, path, web: `https://${host}/${path}` };
}

/** People with two accounts name a host such as `github-work` in their SSH settings. */
async function behindAlias(user: User, host: string): Promise<string> {
  const settings = await runAsUser(user, ['ssh', '-G', '--', host]).catch(() => undefined);
  return /^hostname (.*[a-z])$/m.exec(settings?.stdout ?? '')?.[1] ?? host;
}

async function remoteNamed(user: User, name: string): Promise<Remote> {
  // With `insteadOf`, the host may show in the address as it is used, or only as it is written.
  const [used = '', written = ''] = await Promise.all([
    askGit(user, 'remote', 'get-url', '--', name),
    askGit(user, 'config', `remote.${name}.url`),
  ]);
  return { name, hosted: (await hostedAt(user, used)) ?? (await hostedAt(user, written)) };
}

/** Follows git's own settings for the branch that is checked out. It asks no remote. */
export async function routeOf(user: User, options: RouteOptions): Promise<Route> {
  const names = (await askGit(user, 'remote'))?.split('\n') ?? [];
  const current = await askGit(user, 'branch', '--show-current');
  const setting = (key: string) => askGit(user, 'config', key);
  const [pushRemote, pushDefault, follows, merge] = await Promise.all([
    setting(`branch.${current}.pushRemote`),
    setting('remote.pushDefault'),
    setting(`branch.${current}.remote`),
    setting(`branch.${current}.merge`),
  ]);

  const tracked = names.find((name) => name === follows);
  const usual = names.length === 1 ? names[0] : 'origin';
  const source = options.remote ?? pushRemote ?? pushDefault ?? tracked ?? usual;
  if (!source || !names.includes(source)) {
    throw new UsageError(
      names.length === 0
        ? 'This repository has no remote to push to. Add one with `git remote add origin URL`, or use `partitur land`.'
        : `There is no remote "${source}". Pass --remote with one of: ${listOf(names)}.`,
      { code: 'GIT_STATE' },
    );
  }

  const named = names.find((name) => options.base?.startsWith(`${name}/`));
  const [from, to] = await Promise.all([
    remoteNamed(user, source),
    remoteNamed(user, named ?? tracked ?? source),
  ]);
  const base =
    options.base?.slice(named ? named.length + 1 : 0) ??
    (tracked ? merge?.replace('refs/heads/', '') : current);

  // A request cannot cross from one host to another.
  return { source: from, target: from.hosted?.host === to.hosted?.host ? to : from, base };
}

/** The branch to merge into, and its tip there. One that the user did not name gives way to the default. */
export async function baseOn(
  user: User,
  { target, base }: Route,
  isNamed: boolean,
): Promise<{ name: string; commit: string }> {
  const wanted = base ? [`refs/heads/${base}`] : [];
  const argv = ['git', 'ls-remote', '--symref', '--', target.name, 'HEAD', ...wanted];
  const { code, stdout, stderr } = await runAsUser(user, argv);
  if (code !== 0) {
    throw new UsageError(
      `Git cannot read ${target.name}, so nothing was pushed:\n${stderr.trim()}`,
      {
        code: 'GIT_STATE',
      },
    );
  }

  const rows = stdout.split('\n').map((line) => line.split('\t'));
  const commitAt = (ref: string) =>
    rows.find(([value, name]) => name === ref && !value?.startsWith('ref:'))?.[0];
  const [own, head] = [commitAt(`refs/heads/${base}`), commitAt('HEAD')];
  const byDefault = /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(stdout)?.[1];

  if (base && own) return { name: base, commit: own };
  if (byDefault && head && !isNamed) return { name: byDefault, commit: head };
  throw new UsageError(
    `${target.name} has no branch ${base ? `"${base}" ` : ''}to merge into. Push it first, or pass --base BRANCH.`,
    { code: 'GIT_STATE' },
  );
}
