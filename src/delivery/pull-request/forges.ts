import type { User } from '../../workspace/git/as-user.ts';
import { Api, type Ends } from './forge.ts';
import { github } from './github.ts';
import { gitlab } from './gitlab.ts';
import type { Route } from './remote.ts';

const FORGES = [github, gitlab];

export function endsOf({ source, target }: Route, branch: string): Ends | undefined {
  return source.hosted && target.hosted && { source: source.hosted, target: target.hosted, branch };
}

export function forgeByName({ target }: Ends) {
  return FORGES.find(({ hosts }) => hosts.test(target.host));
}

/** A host is of the kind whose program the user has logged in to it. */
export async function connect(user: User, ends: Ends) {
  for (const forge of FORGES) {
    const api = new Api(user, forge.program, ends.target.host);
    if (await api.isLoggedIn()) return { forge, api };
  }
  user.signal?.throwIfAborted();
  return undefined;
}
