import { execFileSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const PACKAGES = [
  '@agentclientprotocol/claude-agent-acp@0.117.1',
  '@agentclientprotocol/codex-acp@2.14.1',
  '@google/gemini-cli@0.72.0',
];

/** Installs the programs as a user does, unless `PARTITUR_TEST_AGENTS` names an npm prefix with them. */
export default function install({ provide }) {
  if (Number.parseInt(process.versions.node, 10) < 22) {
    throw new Error("Codex's adapter needs Node 22 or later. Put one first on PATH.");
  }

  const given = process.env.PARTITUR_TEST_AGENTS;
  const folder = realpathSync(given || mkdtempSync(join(tmpdir(), 'partitur-agents-')));
  provide('programs', join(folder, 'bin'));
  if (given) return;

  const flags = ['--global', '--prefix', folder, '--ignore-scripts', '--loglevel=error'];
  execFileSync('npm', ['install', ...flags, ...PACKAGES], { stdio: 'inherit' });
  return () => rmSync(folder, { recursive: true });
}
