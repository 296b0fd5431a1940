using System;
using System.Net.WebSockets;
using System.Threading;
using System.Threading.Tasks;

namespace Tickwire
{
    /// <summary>The default socket: .NET's <see cref="ClientWebSocket"/>, which works on the thread pool.</summary>
    public sealed class SystemWebSocket : IWebSocket
    {
        const int MaxIncomingBytes = 64 << 20;
        const int MaxOutgoingBytes = 16 << 20;
        const int FlushMilliseconds = 250;
        const int CloseMilliseconds = 2000;

        readonly ClientWebSocket socket = new ClientWebSocket();
        readonly MessageQueue incoming = new MessageQueue(MaxIncomingBytes);
        readonly MessageQueue outgoing = new MessageQueue(MaxOutgoingBytes);
        readonly SemaphoreSlim sendable = new SemaphoreSlim(0);
        readonly CancellationTokenSource abort = new CancellationTokenSource();
        readonly Task running;
        volatile SocketState state;
        string closeReason;
        int unsent;

        /// <summary>Starts to connect.</summary>
        /// <param name="address">A ws or wss address.</param>
        /// <param name="subprotocol">The websocket subprotocol to ask for.</param>
        /// <param name="configure">Sets further options, such as a proxy or a header.</param>
        public SystemWebSocket(Uri address, string subprotocol, Action<ClientWebSocketOptions> configure = null)
        {
            socket.Options.AddSubProtocol(subprotocol);
            // The protocols have pings of their own, and Mono can crash if a timer changes as the program ends.
            socket.Options.KeepAliveInterval = TimeSpan.Zero;
            configure?.Invoke(socket.Options);
            abort.Token.Register(socket.Abort);
            // On the pool, so that no continuation waits for an engine's main thread.
            running = PoolWork.Track(Task.Run(() => RunAsync(address)), abort.Cancel);
        }

        /// <inheritdoc/>
        public SocketState State => state;

        /// <inheritdoc/>
        public string CloseReason => closeReason;

        /// <inheritdoc/>
        public void Send(ArraySegment<byte> message)
        {
            if (!outgoing.TryAdd(message))
            {
                Fail("too much is waiting to be sent");
                return;
            }
            Interlocked.Increment(ref unsent);
            sendable.Release();
        }

        /// <inheritdoc/>
        public bool TryReceive(out ArraySegment<byte> message) => incoming.TryTake(out message);

        /// <summary>
        /// Closes it. A last message gets up to a quarter of a second, as the program may be about to end.
        /// </summary>
        public void Dispose()
        {
            SpinWait.SpinUntil(() => state != SocketState.Open || Volatile.Read(ref unsent) == 0, FlushMilliseconds);
            sendable.Release();
            int patience = state == SocketState.Open ? CloseMilliseconds : 0;
            PoolWork.Track(Task.Run(() => AbortAfter(patience)), abort.Cancel);
        }

        internal static IWebSocket Open(Uri address, string subprotocol) => new SystemWebSocket(address, subprotocol);

        void AbortAfter(int milliseconds)
        {
            if (!running.Wait(milliseconds)) abort.Cancel();
        }

        async Task RunAsync(Uri address)
        {
            Task sending = Task.CompletedTask;
            try
            {
                await socket.ConnectAsync(address, abort.Token);
                state = SocketState.Open;
                sending = SendAllAsync();
                await ReceiveAllAsync();
            }
            catch (Exception error)
            {
                Fail(error.GetBaseException().Message);
            }
            state = SocketState.Closed;
            sendable.Release();
            await sending;
            socket.Dispose();
        }

        /// <summary>Each release of the semaphore stands for a message. One with no message means the end.</summary>
        async Task SendAllAsync()
        {
            try
            {
                await sendable.WaitAsync();
                while (outgoing.TryTake(out ArraySegment<byte> message))
                {
                    await socket.SendAsync(message, WebSocketMessageType.Binary, true, CancellationToken.None);
                    Interlocked.Decrement(ref unsent);
                    await sendable.WaitAsync();
                }
                await socket.CloseOutputAsync(WebSocketCloseStatus.NormalClosure, "", abort.Token);
            }
            catch (Exception error)
            {
                // The receiver finds the connection's end by itself, after the server's last words.
                Interlocked.CompareExchange(ref closeReason, error.GetBaseException().Message, null);
            }
        }

        async Task ReceiveAllAsync()
        {
            var buffer = new byte[16 << 10];
            for (int size = 0; ;)
            {
                if (size == MaxIncomingBytes) throw new WebSocketException("a message is too long");
                if (size == buffer.Length) Array.Resize(ref buffer, 2 * size);
                var room = new ArraySegment<byte>(buffer, size, buffer.Length - size);
                WebSocketReceiveResult part = await socket.ReceiveAsync(room, CancellationToken.None);
                if (part.MessageType == WebSocketMessageType.Close) return;
                size += part.Count;
                if (!part.EndOfMessage) continue;
                if (!incoming.TryAdd(new ArraySegment<byte>(buffer, 0, size)))
                    throw new WebSocketException("too much is waiting to be received");
                size = 0;
            }
        }

        void Fail(string reason)
        {
            Interlocked.CompareExchange(ref closeReason, reason, null);
            abort.Cancel();
        }
    }
}
