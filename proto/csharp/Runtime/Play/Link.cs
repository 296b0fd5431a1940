using System;
using System.Threading.Tasks;

namespace Tickwire
{
    /// <summary>
    /// What a <see cref="Link"/> tells its owner. A <see cref="TickwireException"/> from one ends the link.
    /// </summary>
    internal interface ILinkListener
    {
        /// <summary>The last measurement, in seconds.</summary>
        double RoundTrip { get; }

        void OnWelcome(Welcome welcome);

        void OnFrame(Frame frame);

        void OnPong(double sent, double tick);

        /// <summary>The frames have stopped, or while paused the pongs. It is said again each second.</summary>
        void OnStall();

        void OnDrop(TickwireException error, bool retrying);
    }

    /// <summary>Keeps a player connected: one socket after another, each with its hello and its pings.</summary>
    internal sealed class Link
    {
        const string Subprotocol = "tickwire.play.v1";
        const int FramesBetweenPings = 16;
        const int MaxMessagesInPoll = 256;
        const double BeatSeconds = 1;

        /// <summary>The beats that may pass without a word from the server.</summary>
        const int Patience = 10;
        const int StallBeats = 2;
        const double FirstDelay = 0.1;
        const double LongestDelay = 5;

        readonly Uri address;
        readonly PlayerOptions options;
        readonly ILinkListener listener;
        readonly MessagePackWriter writer = new MessagePackWriter();
        readonly Frame frame = new Frame();
        readonly Random jitter = new Random(Guid.NewGuid().GetHashCode());
        Phase phase = Phase.Waiting;
        IWebSocket socket;
        Task<string> ticket;
        string resumeToken;
        Welcome welcome;
        double now;

        /// <summary>The time of the next attempt while it waits, and otherwise of the next beat.</summary>
        double dueAt = double.NegativeInfinity;
        long frames;
        int silentBeats;

        /// <summary>The beats that are left until the next frame is overdue.</summary>
        double beatsForFrame = double.PositiveInfinity;
        int failures;

        public Link(string link, PlayerOptions options, ILinkListener listener)
        {
            address = ServerLink.SocketOf(link);
            this.options = options;
            this.listener = listener;
            resumeToken = options.ResumeToken;
        }

        enum Phase
        {
            Waiting,
            FetchingTicket,
            Connecting,
            Greeting,
            Welcomed,
            Closed,
        }

        public long BytesReceived { get; private set; }

        public bool IsWelcomed => phase == Phase.Welcomed;

        /// <summary>Starts a message. Write the rest of its elements, and call <see cref="Send"/>.</summary>
        public MessagePackWriter Begin(MessageKind kind, int elements)
        {
            writer.Clear();
            writer.WriteArrayHeader(1 + elements);
            writer.WriteUnsigned((ulong)kind);
            return writer;
        }

        public void Send()
        {
            if (phase == Phase.Greeting || phase == Phase.Welcomed) socket.Send(writer.Message);
        }

        public void Poll(double time)
        {
            now = time;
            if (phase == Phase.Waiting && now >= dueAt) Connect();
            if (phase == Phase.FetchingTicket && ticket.IsCompleted) Connect();
            if (socket != null) Receive();
            if (phase != Phase.Waiting && phase != Phase.Closed && now >= dueAt) Beat();
        }

        public void Close() => HangUp(Phase.Closed);

        /// <summary>Asks for a ticket, and opens the socket once there is one.</summary>
        void Connect()
        {
            try
            {
                if (phase == Phase.Waiting)
                {
                    phase = Phase.FetchingTicket;
                    frames = 0;
                    silentBeats = 0;
                    dueAt = now + BeatSeconds;
                    ticket = options.FetchTicket?.Invoke() ?? Task.FromResult(options.Ticket);
                }
                if (phase != Phase.FetchingTicket || !ticket.IsCompleted) return;
                ticket.GetAwaiter().GetResult();
                socket = (options.OpenSocket ?? SystemWebSocket.Open)(address, Subprotocol);
                phase = Phase.Connecting;
            }
            catch (Exception error)
            {
                Drop(TickwireException.Disconnected($"cannot connect to {address}: {error.Message}"), true);
            }
        }

        void Receive()
        {
            IWebSocket current = socket;
            SocketState state = current.State;
            if (phase == Phase.Connecting && state == SocketState.Open) SayHello();
            for (int i = 0; i < MaxMessagesInPoll && socket == current; i++)
            {
                if (current.TryReceive(out ArraySegment<byte> message))
                {
                    Hear(message);
                    continue;
                }
                if (state != SocketState.Closed) return;
                string what = IsWelcomed ? "lost the connection" : "cannot connect";
                string why = current.CloseReason == null ? "" : ": " + current.CloseReason;
                Drop(TickwireException.Disconnected($"{what} to {address}{why}"), true);
            }
        }

        void SayHello()
        {
            phase = Phase.Greeting;
            MessagePackWriter hello = Begin(MessageKind.Hello, 2);
            hello.WriteString(ticket.Result);
            hello.WriteString(resumeToken);
            Send();
        }

        void Hear(ArraySegment<byte> message)
        {
            BytesReceived += message.Count;
            silentBeats = 0;
            try
            {
                var reader = new MessagePackReader(message);
                int elements = reader.ReadArrayHeader(1) - 1;
                // Any other kind is from a later release.
                switch ((MessageKind)reader.ReadCount())
                {
                    case MessageKind.Welcome: HearWelcome(ref reader); break;
                    case MessageKind.Frame: HearFrame(ref reader, elements); break;
                    case MessageKind.Pong: HearPong(ref reader); break;
                    case MessageKind.Bye: HearBye(ref reader); break;
                }
            }
            catch (TickwireException error)
            {
                Drop(error, false);
            }
        }

        void HearWelcome(ref MessagePackReader reader)
        {
            welcome = Welcome.Read(ref reader);
            if (options.Types != null) welcome.Schema.Check(options.Types);
            resumeToken = welcome.ResumeToken;
            phase = Phase.Welcomed;
            Ping();
            listener.OnWelcome(welcome);
        }

        void HearFrame(ref MessagePackReader reader, int elements)
        {
            if (!IsWelcomed) throw TickwireException.Malformed("a frame came before the welcome");
            frame.Read(ref reader, elements, welcome.Schema);
            beatsForFrame = frame.IsPaused
                ? double.PositiveInfinity
                : StallBeats + Math.Floor(1 / welcome.FrameHz / BeatSeconds);
            if (++frames % FramesBetweenPings == 0)
            {
                failures = 0;
                Ping();
            }
            listener.OnFrame(frame);
        }

        void HearPong(ref MessagePackReader reader)
        {
            double sent = reader.ReadNumber(), tick = reader.ReadNumber();
            if (!double.IsFinite(sent + tick)) throw TickwireException.Malformed("a pong's numbers are not finite");
            listener.OnPong(sent, tick);
        }

        void HearBye(ref MessagePackReader reader)
        {
            string reason = reader.ReadString(), message = reader.ReadString();
            bool retry = reader.ReadBool();
            if (reason == "bad_resume" && resumeToken != null)
            {
                resumeToken = null;
                HangUp(Phase.Waiting);
                dueAt = now;
            }
            else
            {
                Drop(new TickwireException(reason, message), retry);
            }
        }

        /// <summary>
        /// Counts beats and not time, since a game that was frozen has heard nothing through no fault of the server's.
        /// </summary>
        void Beat()
        {
            dueAt = now + BeatSeconds;
            if (++silentBeats > Patience) Drop(TickwireException.Disconnected($"{address} does not answer"), true);
            if (!IsWelcomed) return;
            Ping();
            if (--beatsForFrame <= 0 || silentBeats >= StallBeats) listener.OnStall();
        }

        void Ping()
        {
            MessagePackWriter ping = Begin(MessageKind.Ping, 3);
            ping.WriteDouble(now);
            ping.WriteUnsigned((ulong)frames);
            ping.WriteUnsigned((ulong)Math.Min(Math.Max(listener.RoundTrip * 1e6, 0), uint.MaxValue));
            Send();
            dueAt = now + BeatSeconds;
        }

        void HangUp(Phase next)
        {
            phase = next;
            socket?.Dispose();
            socket = null;
        }

        /// <summary>
        /// A first connection that fails is not tried again: whoever joins should hear of a wrong address at once.
        /// </summary>
        void Drop(TickwireException error, bool retry)
        {
            if (phase == Phase.Closed) return;
            bool retrying = retry && welcome != null && options.Reconnect;
            HangUp(retrying ? Phase.Waiting : Phase.Closed);
            // The jitter keeps the players of a restarted server from all coming back at once.
            dueAt = now + Math.Min(FirstDelay * Math.Pow(2, failures++), LongestDelay) * (1 + jitter.NextDouble()) / 2;
            listener.OnDrop(error, retrying);
        }
    }
}
