import type { Services } from '../../app/services.ts';
import type { Route } from '../route.ts';

export function serviceRoutes(_services: Services): Route[] {
  return [];
}
