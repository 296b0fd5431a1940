using System;

namespace Tickwire
{
    /// <summary>Asks the game for one input a tick, sends it, and remembers it until a frame accounts for it.</summary>
    internal sealed class InputQueue
    {
        /// <summary>After a stall, such as a level that loads, no more inputs than these are made up for.</summary>
        const int LongestBurst = 6;

        /// <summary>
        /// With this many seconds of inputs unanswered the server is not listening, and prediction stops.
        /// </summary>
        const double LongestWait = 2;
        const int MaxUnanswered = 1024;

        readonly Link link;

        /// <summary>A ring of rows, in which an input lies at its sequence.</summary>
        byte[] rows;
        int capacity;
        long lastSent;
        long lastAnswered;
        double sentAt;
        bool running;
        bool sendsSeenTick;

        public InputQueue(Link link)
        {
            this.link = link;
        }

        /// <summary>Writes the next input into a row. It is null while the game gives none.</summary>
        public Action<Schema, byte[], int> Sample { get; set; }

        public Schema Schema { get; private set; }

        /// <summary>The seconds of a tick.</summary>
        public double Period { get; private set; }

        public int UnansweredCount => (int)(lastSent - lastAnswered);

        /// <summary>An input as the server will read it, quantised. The oldest is the first.</summary>
        public RowView Unanswered(int index) => new RowView(rows, Place(lastAnswered + 1 + index));

        public void Reset(Welcome welcome)
        {
            running = false;
            Schema = welcome.Schema;
            sendsSeenTick = welcome.Rewind > 0;
            Period = 1 / welcome.Hz;
            capacity = (int)Math.Min(Math.Ceiling(LongestWait * welcome.Hz), MaxUnanswered);
            rows = new byte[capacity * (Schema.Input?.Size ?? 0)];
            lastAnswered = lastSent;
        }

        public void Run(bool run, double now)
        {
            if (!running) sentAt = now;
            running = run && Schema.Input != null;
        }

        public void Answer(long sequence) => lastAnswered = Math.Min(Math.Max(lastAnswered, sequence), lastSent);

        /// <summary>How much of a tick has passed since the last input.</summary>
        public double Fraction(double now) => running ? Math.Min((now - sentAt) / Period, 1) : 1;

        /// <summary>Sends the next input whose time has come, if there is one.</summary>
        public bool TrySend(double now, ServerClock clock)
        {
            sentAt = Math.Max(sentAt, now - LongestBurst * Period);
            for (int i = 0; i < LongestBurst && running && now - sentAt >= Period; i++)
            {
                sentAt += Period;
                if (Sample == null || UnansweredCount == capacity) continue;
                int row = Place(lastSent + 1);
                Sample(Schema, rows, row);
                MessagePackWriter message = link.Begin(MessageKind.Input, sendsSeenTick ? 3 : 2);
                message.WriteUnsigned((ulong)++lastSent);
                message.WriteBinary(rows, row, Schema.Input.Size);
                if (sendsSeenTick) message.WriteDouble(clock.SeenTick(now));
                link.Send();
                return true;
            }
            return false;
        }

        int Place(long sequence) => (int)(sequence % capacity) * Schema.Input.Size;
    }
}
