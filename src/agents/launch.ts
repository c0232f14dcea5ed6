import { join } from 'node:path';
import type { AgentProgram, MeteredProvider } from '../../machines/shared/agents.ts';
import { knownAgent } from './known.ts';
import type { AgentLaunch, KnownAgent, LaunchContext } from './programs/known-agent.ts';

/** What each provider's SDK reads. */
const VARIABLES: Record<MeteredProvider, (url: string, key: string) => Record<string, string>> = {
  anthropic: (url, key) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key }),
  openai: (url, key) => ({ OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: key }),
  google: (url, key) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: key }),
};

/** Takes a folder, paths in it up to `--`, and a command. Links each path from the home folder. */
const LINK_AND_RUN = `folder=$1; shift
while [ "$1" != -- ]; do
  case $1 in */) mkdir -p "$folder/$1";; esac
  link=$HOME/\${1%/}
  mkdir -p "\${link%/*}" && ln -sfn "$folder/\${1%/}" "$link" || exit
  shift
done
shift; exec "$@"`;

function knownLaunch(
  agent: KnownAgent,
  program: AgentProgram,
  context: LaunchContext,
): AgentLaunch {
  const { meter, folder } = context;
  const { home, kept } = agent;
  const launch = agent.settings(context, program.model);
  const argv = [program.command, ...program.args, ...launch.argv];

  // It stays in the home folder with its sign-in, so that a renewed token is never kept in `folder`.
  if (!meter) {
    return { ...launch, argv: ['sh', '-c', LINK_AND_RUN, 'sh', folder, ...kept, '--', ...argv] };
  }
  return { ...launch, argv, env: { ...launch.env, [home.variable]: join(folder, home.path) } };
}

function otherLaunch({ command, args, providers }: AgentProgram, { meter }: LaunchContext) {
  const variables = meter ? providers.map((name) => VARIABLES[name](meter.url, meter.key)) : [];
  return { argv: [command, ...args], env: Object.assign({}, ...variables), files: {} };
}

/** How to start a program so that it calls the meter, and keeps its sessions in the folder. */
export function launchOf(name: string, program: AgentProgram, context: LaunchContext): AgentLaunch {
  const { meter, folder } = context;
  const values = { METER_URL: meter?.url, METER_KEY: meter?.key, AGENT_FOLDER: folder };
  const fill = (text: string) =>
    text.replace(
      /\$\{PARTITUR_(METER_URL|METER_KEY|AGENT_FOLDER)\}/g,
      (_, which: keyof typeof values) => values[which] ?? '',
    );

  const filled = { ...program, args: program.args.map(fill) };
  const env = Object.entries(program.env).map(([variable, value]) => [variable, fill(value)]);
  const known = knownAgent(name);
  const launch = known ? knownLaunch(known, filled, context) : otherLaunch(filled, context);

  return { ...launch, env: { ...launch.env, ...Object.fromEntries(env) } };
}
