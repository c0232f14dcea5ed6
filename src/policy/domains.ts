import { parseRule, type Rule } from './rule.ts';

export interface Endpoint {
  /** As a URL spells it: in lower case, and an IPv6 address in brackets. */
  host: string;
  port: number;
}

export type DomainRule = Extract<Rule, { scope: 'domain' }>;

export function domainRules(texts: readonly string[]): DomainRule[] {
  return texts.map(parseRule).filter((rule) => rule.scope === 'domain');
}

export function coversEndpoint(rule: DomainRule, { host, port }: Endpoint): boolean {
  const fits = rule.host.startsWith('*') ? host.endsWith(rule.host.slice(1)) : host === rule.host;
  return fits && (rule.port ?? port) === port;
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(host);
}
