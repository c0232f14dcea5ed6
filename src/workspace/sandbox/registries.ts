import type { Endpoint } from '../../policy/domains.ts';

/** Where package managers download from by default. Code hosts such as GitHub are not among them. */
const HOSTS = [
  ...['registry.npmjs.org', 'registry.yarnpkg.com', 'repo.yarnpkg.com', 'npm.jsr.io'],
  // Native modules build against Node's headers.
  'nodejs.org',
  ...['pypi.org', 'files.pythonhosted.org', 'conda.anaconda.org'],
  ...['index.crates.io', 'static.crates.io'],
  ...['proxy.golang.org', 'sum.golang.org'],
  ...['repo.maven.apache.org', 'repo1.maven.org', 'maven.google.com', 'dl.google.com'],
  ...['plugins.gradle.org', 'plugins-artifacts.gradle.org', 'services.gradle.org'],
  ...['rubygems.org', 'index.rubygems.org', 'api.nuget.org', 'repo.packagist.org'],
];

export const PUBLIC_REGISTRIES: Endpoint[] = HOSTS.map((host) => ({ host, port: 443 }));

/** The endpoints of the web addresses in a text. */
export function endpointsIn(text: string): Endpoint[] {
  return (text.match(/https?:\/\/[^\s"'<>,|\\]+/g) ?? [])
    .filter((address) => URL.canParse(address))
    .map((address) => {
      const { hostname, port, protocol } = new URL(address);
      return { host: hostname, port: Number(port || (protocol === 'https:' ? 443 : 80)) };
    });
}
