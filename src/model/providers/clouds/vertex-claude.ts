import { AnthropicVertex } from '@anthropic-ai/vertex-sdk';
import { GoogleAuth } from 'google-auth-library';
import type { Model } from '../../model.ts';
import type { ModelSettings } from '../../provider.ts';
import { withVersion } from '../variables.ts';
import { CLIENT_OPTIONS, cloudClaude } from './claude.ts';
import { GOOGLE_VARIABLES, googleSettings } from './settings.ts';

export function vertexClaude(env: NodeJS.ProcessEnv, settings: ModelSettings): Model {
  const { project: projectId, location: region, url, keyFilename } = googleSettings(env);
  const scopes = 'https://www.googleapis.com/auth/cloud-platform';
  const googleAuth = new GoogleAuth({ scopes, projectId, keyFilename });

  const client = new AnthropicVertex({
    ...CLIENT_OPTIONS,
    projectId,
    region,
    baseURL: url ? withVersion(url, 'v1') : null,
    googleAuth,
  });

  const signIn = () => googleAuth.getAccessToken();
  return cloudClaude({ client, signIn, variables: GOOGLE_VARIABLES }, settings);
}
