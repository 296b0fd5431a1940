using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Threading;

namespace Tickwire
{
    /// <summary>
    /// A client of the inspection protocol, for tests and tools: it steps frames, and reads and edits the world. Each
    /// call waits for its answer, so keep it out of a game's loop, and on one thread.
    /// </summary>
    public sealed class InspectionClient : IDisposable
    {
        const string Subprotocol = "tickwire.v1";
        const int MaxNotifications = 1024;

        readonly Uri address;
        readonly IWebSocket socket;
        readonly MessagePackWriter writer = new MessagePackWriter();
        readonly Queue<WireValue> notifications = new Queue<WireValue>();
        long lastId;
        bool disposed;

        /// <summary>Connects, and waits until it has.</summary>
        /// <param name="debuggerLink">The server's debugger link, such as http://127.0.0.1:7470/.</param>
        /// <param name="token">For a server that asks for one.</param>
        /// <param name="openSocket">The default makes a <see cref="SystemWebSocket"/>.</param>
        /// <exception cref="TickwireException">It cannot connect, or the token is wrong.</exception>
        public InspectionClient(string debuggerLink, string token = null, WebSocketFactory openSocket = null)
        {
            address = ServerLink.SocketOf(debuggerLink);
            socket = (openSocket ?? SystemWebSocket.Open)(address, Subprotocol);
            try
            {
                SpinWait.SpinUntil(() => socket.State != SocketState.Connecting, Timeout);
                if (socket.State != SocketState.Open) throw Disconnected("cannot connect to");
                if (token != null) Call("session.auth", new WireValue { ["token"] = token });
            }
            catch
            {
                Dispose();
                throw;
            }
        }

        /// <summary>How long to wait for an answer or a notification. The default is 30 seconds.</summary>
        public TimeSpan Timeout { get; set; } = TimeSpan.FromSeconds(30);

        /// <summary>Calls a method, such as "entity.get", and returns its result.</summary>
        /// <exception cref="TickwireException">With the server's kind, or "timeout" or "disconnected".</exception>
        public WireValue Call(string method, WireValue parameters = null)
        {
            long id = ++lastId;
            writer.Clear();
            writer.WriteValue(new WireValue
            {
                ["jsonrpc"] = "2.0",
                ["id"] = id,
                ["method"] = method,
                ["params"] = parameters ?? new WireValue(),
            });
            if (!disposed) socket.Send(writer.Message);

            for (Stopwatch waited = Stopwatch.StartNew(); ;)
            {
                WireValue message = Receive(waited, "the answer to " + method);
                // A request that the server could not read is answered without an id.
                bool isAnswer = message["method"].IsNull && (message["id"].IsNull || (long)message["id"] == id);
                if (!isAnswer) continue;
                WireValue error = message["error"];
                if (error.IsNull) return message["result"];
                throw new TickwireException((string)error["data"]["kind"], (string)error["message"]);
            }
        }

        /// <summary>Runs so many ticks, leaves the world paused, and returns its tick.</summary>
        public long Step(int ticks = 1) => (long)Call("frame.step", new WireValue { ["ticks"] = ticks })["tick"];

        /// <summary>Pauses the world, and returns its tick.</summary>
        public long Pause() => (long)Call("frame.pause")["tick"];

        /// <summary>Lets the world run.</summary>
        public void Resume() => Call("frame.resume");

        /// <summary>
        /// Waits for the next message of a stream that "stream.open" opened: a map of "method" and "params".
        /// </summary>
        /// <exception cref="TickwireException">A "timeout" or "disconnected".</exception>
        public WireValue NextNotification()
        {
            for (Stopwatch waited = Stopwatch.StartNew(); notifications.Count == 0;) Receive(waited, "a notification");
            return notifications.Dequeue();
        }

        /// <summary>Closes the connection, which ends its streams.</summary>
        public void Dispose()
        {
            if (!disposed) socket.Dispose();
            disposed = true;
        }

        /// <summary>Waits for any message, and keeps it if it belongs to a stream.</summary>
        WireValue Receive(Stopwatch waited, string awaited)
        {
            for (var pause = new SpinWait(); ; pause.SpinOnce())
            {
                if (waited.Elapsed > Timeout)
                    throw new TickwireException("timeout", $"timed out waiting for {awaited}");
                bool closed = disposed || socket.State == SocketState.Closed;
                if (!disposed && socket.TryReceive(out ArraySegment<byte> bytes)) return Keep(Decode(bytes));
                if (closed) throw Disconnected("lost the connection to");
            }
        }

        static WireValue Decode(ArraySegment<byte> bytes) => new MessagePackReader(bytes).ReadValue();

        WireValue Keep(WireValue message)
        {
            string method = (string)message["method"];
            if (method == null || method == "rpc.progress") return message;
            if (notifications.Count == MaxNotifications)
            {
                Dispose();
                throw new TickwireException("limit", $"{MaxNotifications} notifications are waiting to be read");
            }
            notifications.Enqueue(message);
            return message;
        }

        TickwireException Disconnected(string what) => TickwireException.Disconnected(
            socket.CloseReason == null ? $"{what} {address}" : $"{what} {address}: {socket.CloseReason}");
    }
}
