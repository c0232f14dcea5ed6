import type { LookupAddress, lookup as lookUp } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import {
  type AddressInfo,
  BlockList,
  createServer,
  type LookupFunction,
  type Server,
} from 'node:net';
import { Server as ProxyServer, RequestError } from 'proxy-chain';
import { getProxyForUrl } from 'proxy-from-env';
import {
  coversEndpoint,
  type DomainRule,
  type Endpoint,
  isLoopback,
} from '../../policy/domains.ts';

/** Which endpoints a proxy connects to. Deny wins. */
export interface Allowlist {
  endpoints: Endpoint[] | 'any';
  allow: DomainRule[];
  deny: DomainRule[];
}

/** This machine, and the link-local range where a cloud's metadata service lives. */
const LOCAL = new BlockList();
for (const network of ['0.0.0.0', '127.0.0.0']) LOCAL.addSubnet(network, 8);
LOCAL.addSubnet('169.254.0.0', 16);
LOCAL.addSubnet('::', 127, 'ipv6');
LOCAL.addSubnet('fe80::', 10, 'ipv6');

/** An HTTP proxy that connects only to what its allowlist names, and notes what was asked of it. */
export class FilteringProxy {
  readonly #server: ProxyServer;
  readonly #listeners: Server[] = [];
  readonly #reached = new Map<string, Endpoint>();
  readonly #refused = new Set<string>();
  /** An install opens a connection for each package, and resolvers drop such bursts of questions. */
  readonly #addresses = new Map<string, Promise<LookupAddress[]>>();

  /** `allowlist` is read for each connection, because the user may add a rule at any moment. */
  constructor(allowlist: () => Allowlist, fallbackUpstream: string | undefined) {
    this.#server = new ProxyServer({
      prepareRequestFunction: ({ hostname, port, isHttp }) => {
        const host = hostname.toLowerCase();
        const isNamed = this.#admit({ host, port }, allowlist());
        const upstream = getProxyForUrl(`${isHttp ? 'http' : 'https'}://${host}:${port}`);

        return {
          upstreamProxyUrl: isLoopback(host) ? undefined : upstream || fallbackUpstream,
          dnsLookup: this.#lookUp(
            isNamed || Boolean(upstream || fallbackUpstream),
          ) as typeof lookUp,
        };
      },
    });
  }

  get reached(): Endpoint[] {
    return [...this.#reached.values()];
  }

  /** The hosts that nothing named, allow or deny, since the last call. */
  takeRefused(): string[] {
    const hosts = [...this.#refused];
    this.#refused.clear();
    return hosts;
  }

  serve(listener: Server): void {
    this.#listeners.push(listener);
    // An HTTP server does this to the sockets that it accepts. Without it, an answer's end waits 40 ms.
    listener.on('connection', (socket) =>
      this.#server.server.emit('connection', socket.setNoDelay()),
    );
  }

  /** Listens on this machine's own loopback, and returns the port. */
  async listen(): Promise<number> {
    const listener = createServer().listen(0, '127.0.0.1');
    this.serve(listener);
    await once(listener, 'listening');
    return (listener.address() as AddressInfo).port;
  }

  close(): void {
    for (const listener of this.#listeners) listener.close();
    this.#server.closeConnections();
  }

  /** Whoever owns a subdomain can point it anywhere, so a wildcard does not lead to this machine. */
  #lookUp(mayBeLocal: boolean): LookupFunction {
    return (host, options, done) => {
      const known = this.#addresses.get(host) ?? lookup(host, { all: true });
      this.#addresses.set(host, known);

      known.then(
        (found) => {
          const [first] = found;
          const isLocal = found.some(({ address, family }) =>
            LOCAL.check(address, family === 6 ? 'ipv6' : 'ipv4'),
          );
          if (!first || (isLocal && !mayBeLocal))
            done(new Error(`${host} is a local address.`), '');
          else done(null, options.all ? found : first.address, first.family);
        },
        (error) => {
          this.#addresses.delete(host);
          done(error, '');
        },
      );
    };
  }

  /** Throws a refusal, or says whether something other than a wildcard let the endpoint through. */
  #admit(endpoint: Endpoint, { endpoints, allow, deny }: Allowlist): boolean {
    const { host, port } = endpoint;
    const denial = deny.find((rule) => coversEndpoint(rule, endpoint));
    if (denial) throw new RequestError(`The user's rule ${denial.text} forbids ${host}.`, 403);

    const rules = allow.filter((rule) => coversEndpoint(rule, endpoint));
    const isListed =
      endpoints === 'any' || endpoints.some((one) => one.host === host && one.port === port);
    if (!isListed && rules.length === 0) {
      this.#refused.add(host);
      throw new RequestError(`Partitur's sandbox needs the rule Domain(${host}).`, 403);
    }

    this.#reached.set(`${host}:${port}`, endpoint);
    return isListed || rules.some((rule) => !rule.host.startsWith('*.'));
  }
}
