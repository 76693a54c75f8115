import { once } from 'node:events';
import net from 'node:net';

/** Sends raw text to a server, for what an HTTP client would not do. `closed` gives all that came back. */
export async function openSocket(url: string, text: string) {
  const socket = net.connect(Number(new URL(url).port), '127.0.0.1');
  await once(socket, 'connect');
  let received = '';
  socket.on('data', (chunk) => (received += chunk)).on('error', () => undefined);
  socket.write(text);
  const closed = new Promise<string>((resolve) => socket.on('close', () => resolve(received)));
  return { socket, closed, received: () => received };
}

/** The head of a POST whose body is still to come. */
export function postHead(path: string, length: number, ...headers: string[]) {
  return [`POST ${path} HTTP/1.1`, 'Host: localhost', `Content-Length: ${length}`, ...headers, '', ''].join('\r\n');
}
