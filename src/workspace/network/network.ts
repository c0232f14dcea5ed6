import { BlockedError } from '../../../machines/shared/errors.ts';
import { type DomainRule, domainRules, type Endpoint, isLoopback } from '../../policy/domains.ts';
import type { Environment } from '../environment.ts';
import { canMount, type Reach } from '../sandbox/backend.ts';
import { PUBLIC_REGISTRIES } from '../sandbox/registries.ts';
import type { ToolSettings } from '../sandbox/tool-settings.ts';
import type { Grants } from '../workspace.ts';
import { openPrivateNetwork, PROXY_PORT, type PrivateNetwork } from './private-network.ts';
import type { FilteringProxy } from './proxy.ts';
import { JAVA_BUILD_TOOLS, proxyVariables } from './proxy-variables.ts';

/** What a set-up may reach: anything, or the registries, the user's rules and these. */
export type SetupReach = 'open' | Endpoint[];

/** The network that sandboxed commands start in. */
export interface Network {
  proxy: FilteringProxy;
  /** What launches the sandbox in it. Undefined if it is gone: the command then has none. */
  enter(): string[] | undefined;
  reach(): Reach;
  variables(env: Environment): Environment;
  close(): Promise<void>;
}

async function createProxy(
  endpoints: Endpoint[] | 'any',
  grants: () => Grants,
  { upstreamProxy }: ToolSettings,
): Promise<FilteringProxy> {
  const { FilteringProxy } = await import('./proxy.ts');

  return new FilteringProxy(() => {
    const { allow, deny, forward } = grants();
    const forwarded = forward.flatMap((port) =>
      ['localhost', '127.0.0.1', '[::1]'].map((host) => ({ host, port })),
    );
    return {
      endpoints: endpoints === 'any' ? endpoints : [...endpoints, ...forwarded],
      allow: domainRules(allow),
      deny: domainRules(deny),
    };
  }, upstreamProxy);
}

/** Seatbelt needs no network of its own: it lets a command connect to some ports of the host's. */
const FILTERED: PrivateNetwork = { enter: () => [], close: async () => {} };

/** A network whose only ways out are the proxy and the forwarded ports. */
async function limitedNetwork(
  proxy: FilteringProxy,
  forward: number[],
  variables: (proxyPort: number, env: Environment) => Environment,
  isLoopbackOpen = () => false,
): Promise<Network | undefined> {
  const proxyPort = canMount() ? PROXY_PORT : await proxy.listen();
  const ports = [proxyPort, ...forward];
  const network = process.platform === 'darwin' ? FILTERED : await openPrivateNetwork(proxy, ports);
  if (!network) return void proxy.close();

  return {
    proxy,
    variables: (env) => variables(proxyPort, env),
    enter: () => network.enter(),
    reach: () => (isLoopbackOpen() ? 'loopback' : ports),
    close() {
      proxy.close();
      return network.close();
    },
  };
}

/** Whether a rule lets commands reach every port of the host's loopback, and none takes one back. */
function opensLoopback({ allow, deny }: Grants): boolean {
  const isLocal = ({ host }: DomainRule) => isLoopback(host);
  return (
    domainRules(allow).some((rule) => isLocal(rule) && !rule.port) &&
    !domainRules(deny).some((rule) => isLocal(rule) || rule.host === '*')
  );
}

function cannotEnter(): BlockedError {
  return new BlockedError(
    'The sandbox cannot be given a proxy or a forwarded port, because `nsenter` does not work here. Install util-linux, then resume.',
    { code: 'ENVIRONMENT' },
  );
}

export function needsNetwork({ allow, forward }: Grants): boolean {
  return forward.length > 0 || domainRules(allow).length > 0;
}

/** Shared by the commands of one lease, or those of one check. Only rules and ports lead out. */
export async function openCommandNetwork(
  grants: () => Grants,
  settings: ToolSettings,
): Promise<Network | undefined> {
  const proxy = await createProxy([], grants, settings);
  const variables = (proxyPort: number, env: Environment) => {
    // Tests can see these variables, so they are set only if the proxy would be of use.
    const rules = domainRules(grants().allow);
    if (rules.length === 0) return {};

    const loopback = rules.some(({ host }) => isLoopback(host)) ? 'proxied' : 'direct';
    return proxyVariables(proxyPort, loopback, env, JAVA_BUILD_TOOLS);
  };
  const network = await limitedNetwork(proxy, grants().forward, variables, () =>
    opensLoopback(grants()),
  );

  if (!network && needsNetwork(grants())) throw cannotEnter();
  return network;
}

export async function openSetupNetwork(
  reach: SetupReach,
  grants: () => Grants,
  settings: ToolSettings,
): Promise<Network> {
  const listed = [...PUBLIC_REGISTRIES, ...settings.registries, ...(reach === 'open' ? [] : reach)];
  const withOwnRules = () => ({ ...grants(), allow: [...grants().allow, ...grants().setupAllow] });
  const proxy = await createProxy(reach === 'open' ? 'any' : listed, withOwnRules, settings);
  const { deny, forward } = grants();

  // On the host's network a program could go around the proxy, and so around a deny rule.
  if (reach === 'open' && domainRules(deny).length === 0) {
    const port = await proxy.listen();
    return {
      proxy,
      enter: () => [],
      reach: () => 'host',
      variables: (env) => proxyVariables(port, 'proxied', env),
      close: async () => proxy.close(),
    };
  }

  // Go never asks a proxy for a registry on the loopback.
  const local = domainRules(deny).length > 0 ? [] : listed.filter(({ host }) => isLoopback(host));
  const network = await limitedNetwork(
    proxy,
    [...forward, ...local.map(({ port }) => port)],
    (proxyPort, env) => proxyVariables(proxyPort, 'proxied', env),
    () => opensLoopback(grants()),
  );
  if (!network) throw cannotEnter();
  return network;
}
