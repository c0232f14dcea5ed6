import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { readToolSettings } from '../../src/workspace/sandbox/tool-settings.ts';
import { needsBubblewrap } from '../support/needs.ts';
import { tempDir, writeFiles } from '../support/repo.ts';
import { isolatedRepo } from './git/support.ts';
import { createStage } from './shell/stage.ts';

const FILES = {
  '.npmrc':
    'registry=https://npm.test/\n//npm.test/:_authToken=private\n_auth = "private"\nhttps-proxy=http://private.test:3128\n# https://private.test\ncache=/private\nlegacy-peer-deps=true\n@auth0:registry=https://npm.test/',
  '.yarnrc': 'registry "https://npm.test/"\n"//npm.test/:_authToken" "private"',
  '.yarnrc.yml':
    'npmScopes:\n  a:\n    npmRegistryServer: https://npm.test/\n    npmAuthIdent: "me:private"\nhttpsProxy: http://private.test',
  '.bunfig.toml': '[install]\nregistry = { url = "https://npm.test/", token = "private" }',
  '.config/pip/pip.conf':
    '[global]\nextra-index-url =\n    https://npm.test/simple\nproxy = http://private.test\nclient-cert = /private',
  '.config/uv/uv.toml': 'cache-dir = "/private"\n[[index]]\nurl = "https://npm.test/"',
  '.config/go/env': 'GOPROXY=https://npm.test,direct\nGOMODCACHE=/private',
  '.cargo/config.toml':
    '[registries.a]\nindex = "sparse+https://npm.test/"\ntoken = "private"\n[registry]\nglobal-credential-providers = [\n"private",\n]\n[build]\ntarget-dir = "/private"',
  '.m2/settings.xml':
    '<settings xmlns="http://private.test"><servers><server><id>a</id><password>private</password></server></servers><mirrors><mirror><url>https://npm.test/</url></mirror></mirrors><properties><gpg.passphrase><![CDATA[<private>]]></gpg.passphrase><sonar.host.url>https://private.test</sonar.host.url></properties></settings>',
  '.gradle/gradle.properties':
    'mirrorUrl=https://npm.test/\nossrhPassword=private\nnexusPw=private\nhook=https://private.test\nsigningKey=a\\\nprivate\nsigning.keyId: private',
  '.gradle/init.d/a.gradle':
    "maven {\nurl 'https://npm.test/'\ncredentials {\npassword 'private'\n}\n}\nmaven { url 'https://npm.test/'; credentials { password 'private' } }",
};

const SAVED = [
  ['as it is', (text) => text],
  ['by Windows', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}\r\n\r\n`],
];

function settingsOf(files, passed = {}) {
  const { env, scratch } = isolatedRepo(null);
  for (const name of [
    'CARGO_HOME',
    'GRADLE_USER_HOME',
    'GOENV',
    'npm_config_userconfig',
    'NPM_CONFIG_USERCONFIG',
  ]) {
    vi.stubEnv(name, undefined);
  }
  writeFiles(env.HOME, files);
  return readToolSettings(join(scratch, 'code/app'), passed, []);
}

test.each(SAVED)(
  "each tool's settings, saved %s, keep their registry and nothing private",
  async (_, save) => {
    const saved = Object.entries(FILES).map(([name, text]) => [name, save(text)]);

    const { files, registries, upstreamProxy } = await settingsOf(Object.fromEntries(saved));

    for (const name of Object.keys(FILES)) {
      expect(files[name], name).toContain('https://npm.test');
      expect(files[name], name).not.toContain('private');
    }
    expect(files['.npmrc']).toContain('legacy-peer-deps=true\n@auth0:registry=');
    expect(registries).toContainEqual({ host: 'npm.test', port: 443 });
    expect(registries.map(({ host }) => host)).not.toContain('private.test');
    expect(upstreamProxy).toBe('http://private.test:3128');
  },
);

test('a setting that names a variable stays only if the user passes that', async () => {
  const files = { '.npmrc': `//npm.test/:_authToken=\${NPM_TOKEN}` };

  expect((await settingsOf(files)).files['.npmrc']).toBe('');
  expect((await settingsOf(files, { NPM_TOKEN: 'x' })).files).toMatchObject(files);
});

test("tools' variables count, but for credentials and places outside the sandbox", async () => {
  const kept = {
    PIP_INDEX_URL: 'http://127.0.0.1:8080/simple',
    GOFLAGS: '-mod=mod',
    COREPACK_INTEGRITY_KEYS: '0',
  };
  const dropped = {
    CARGO_REGISTRY_TOKEN: 'private',
    POETRY_HTTP_BASIC_A_PASSWORD: 'private',
    MAVEN_OPTS: '-Dsonar.token=private',
    CARGO_TARGET_DIR: '/private',
    GOOGLE_API_KEY: 'private',
  };
  for (const [name, value] of Object.entries({ ...kept, ...dropped })) vi.stubEnv(name, value);

  const { variables, registries } = await settingsOf({});

  expect(variables).toMatchObject(kept);
  expect(JSON.stringify(variables)).not.toContain('private');
  expect(registries).toContainEqual({ host: '127.0.0.1', port: 8080 });
});

test('a file that does not parse is named, and not quoted', async () => {
  const error = await settingsOf({ '.cargo/config.toml': 'token = "private' }).catch(
    (error) => error,
  );

  expect(error.message).toMatch(/\.cargo\/config\.toml.*Mend/);
  expect(error.message).not.toContain('private');
});

test('settings in a folder above the checkout count, and so does a registry that a variable names', async () => {
  const files = { '../code/.tool-versions': 'nodejs 22.1.0', '.npmrc': `registry=\${MIRROR}` };

  const { inPlace, registries } = await settingsOf(files, { MIRROR: 'http://npm.test:8/' });

  expect(Object.values(inPlace)).toContain('nodejs 22.1.0');
  expect(registries).toContainEqual({ host: 'npm.test', port: 8 });
});

test.runIf(needsBubblewrap("a password in Maven's own settings"))(
  "a command sees the settings in Maven's installation without their password",
  async () => {
    const maven = tempDir();
    writeFiles(maven, {
      'bin/mvn': '#!/bin/sh\ncat "$(dirname "$0")/../conf/settings.xml"\n',
      'conf/settings.xml': FILES['.m2/settings.xml'].replace('>private<', '>private-word<'),
    });
    chmodSync(join(maven, 'bin/mvn'), 0o755);
    vi.stubEnv('PATH', `${maven}/bin:${process.env.PATH}`);
    const { bash } = await createStage({ sandbox: 'auto' });

    const { text } = await bash('mvn');

    expect(text).toContain('https://npm.test');
    expect(text).not.toContain('private');
  },
);
