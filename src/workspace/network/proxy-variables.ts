import type { Environment } from '../environment.ts';

const VARIABLES = ['http_proxy', 'https_proxy', 'HTTP_PROXY', 'HTTPS_PROXY'];

/** Every Java program announces `JAVA_TOOL_OPTIONS` on its standard error, where a test would see it. */
export const JAVA_BUILD_TOOLS = ['MAVEN_OPTS', 'GRADLE_OPTS'];

/**
 * Points programs at the proxy on this port. With `direct`, they still reach the loopback
 * themselves, where their own servers are.
 */
export function proxyVariables(
  port: number,
  loopback: 'direct' | 'proxied',
  env: Environment,
  forJava = ['JAVA_TOOL_OPTIONS'],
): Environment {
  const url = `http://127.0.0.1:${port}`;
  const exempt = loopback === 'direct' ? 'localhost,127.0.0.1,::1' : '';
  const java = [
    ...['http', 'https'].map(
      (scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`,
    ),
    `-Dhttp.nonProxyHosts=${exempt.replaceAll(',', '|')}`,
    '-Daether.connector.http.useSystemProperties=true',
    '-Daether.transport.apache.useSystemProperties=true',
  ];

  return {
    ...Object.fromEntries(VARIABLES.map((name) => [name, url])),
    no_proxy: exempt,
    NO_PROXY: exempt,
    // Node, Yarn 2 and Java do not heed the usual variables by themselves.
    NODE_USE_ENV_PROXY: '1',
    YARN_HTTP_PROXY: url,
    YARN_HTTPS_PROXY: url,
    ...Object.fromEntries(
      forJava.map((name) => [name, [env[name], ...java].filter(Boolean).join(' ')]),
    ),
  };
}
