import { searchPath } from '../environment.ts';
import { chosenBackend, type Probe } from './backend.ts';
import { failureOf, NOTHING, openBubblewrap } from './bubblewrap.ts';

/** By back end and PATH, which says which programs are meant. Only a probe that worked is kept. */
const probes = new Map<string, Promise<Probe>>();

export function probeSandbox(): Promise<Probe> {
  const key = JSON.stringify([chosenBackend(), searchPath()]);
  const probe = probes.get(key) ?? open();

  probes.set(key, probe);
  void probe.then((found) => 'problem' in found && probes.delete(key));
  return probe;
}

async function open(): Promise<Probe> {
  if (chosenBackend() === 'bubblewrap') return openBubblewrap();

  const [{ sandboxRuntime }, { prove }] = await Promise.all([
    import('./sandbox-runtime.ts'),
    import('./proof.ts'),
  ]);
  return prove(sandboxRuntime);
}

/** Whether a sandbox can start when `prefix` launches it. */
export async function startsUnder(prefix: string[]): Promise<boolean> {
  const probe = await probeSandbox();
  if ('problem' in probe) return false;

  const view = { paths: [], cwd: '/', variables: {} };
  return !(await failureOf([...prefix, ...(await probe.backend.wrap(NOTHING, view))]));
}
