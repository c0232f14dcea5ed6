import { getMicrosteps } from 'xstate';
import { getShortestPaths, getStateNodes } from 'xstate/graph';

/** The states that no shortest path enters. Some are left again within one step, so those count. */
export function unreachedStates(machine, samples, inputs = [samples.input]): string[] {
  const paths = inputs.flatMap((input) => getShortestPaths(machine, { ...samples, input }));
  const entered = paths.flatMap(({ state, steps }) => {
    const passed = steps.length > 1 ? lastMicrosteps(machine, steps) : [];
    return [state, ...passed];
  });

  return getStateNodes(machine.root)
    .map(({ path }) => path.join('.'))
    .filter((path) => !entered.some((snapshot) => snapshot.matches(path)));
}

function lastMicrosteps(machine, steps) {
  const [before, last] = steps.slice(-2);
  return getMicrosteps(machine, before.state, last.event).map(([snapshot]) => snapshot);
}
