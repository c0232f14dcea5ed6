import { Branch } from '../../src/workspace/git/branch.ts';
import { createLocalWorkspace } from '../../src/workspace/local-workspace.ts';
import { workspaceContract } from './contract.ts';

workspaceContract('the local workspace', () => (options) => ({
  workspace: createLocalWorkspace(options),
  branch: new Branch(options.repository, options.run),
}));
