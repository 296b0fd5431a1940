using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Tickwire
{
    /// <summary>
    /// Commands that wait for their results. One keeps its id across reconnections, so the server runs it once.
    /// </summary>
    internal sealed class CommandQueue
    {
        /// <summary>The server's limit on those without a result.</summary>
        const int MaxInFlight = 32;
        const int MaxWaiting = 1024;

        readonly Link link;
        readonly List<Command> waiting = new List<Command>();
        Schema schema;
        string player;
        long lastId;

        /// <summary>So many at the front of the list have been sent since the last welcome.</summary>
        int sent;

        public CommandQueue(Link link)
        {
            this.link = link;
        }

        /// <summary>The row is made for each sending, since a reload may have changed the type.</summary>
        public Task Run(string name, Func<Schema, byte[]> encode)
        {
            if (waiting.Count == MaxWaiting)
                return Task.FromException(new TickwireException("limit", $"{MaxWaiting} commands are waiting already"));
            var command = new Command { Name = name, Encode = encode };
            waiting.Add(command);
            Flush();
            return command.Result.Task;
        }

        /// <summary>What was sent is sent again, unless the client has come back as another player.</summary>
        public void Resume(Welcome welcome)
        {
            Command[] strangers = waiting.Where(command => command.Id != 0 && welcome.Player != player).ToArray();
            waiting.RemoveAll(strangers.Contains);
            player = welcome.Player;
            schema = welcome.Schema;
            lastId = Math.Max(lastId, welcome.LastCommand);
            sent = 0;
            foreach (Command command in strangers)
                command.Result.SetException(TickwireException.Disconnected("the player who sent it is gone"));
            Flush();
        }

        public void Settle(long id, string error)
        {
            int index = 0;
            while (index < sent && waiting[index].Id != id) index++;
            if (index == sent) return;
            sent--;
            Finish(index, error == null ? null : new TickwireException("refused", error));
            Flush();
        }

        public void FailAll(TickwireException error)
        {
            sent = 0;
            while (waiting.Count > 0) Finish(0, error);
        }

        /// <summary>Whoever awaits the command may run within this call, and add another.</summary>
        void Finish(int index, Exception error)
        {
            Command command = waiting[index];
            waiting.RemoveAt(index);
            if (error == null) command.Result.SetResult(true);
            else command.Result.SetException(error);
        }

        void Flush()
        {
            while (link.IsWelcomed && sent < Math.Min(waiting.Count, MaxInFlight))
            {
                try
                {
                    Send(waiting[sent]);
                    sent++;
                }
                catch (Exception error) when (error is TickwireException || error is InvalidCastException)
                {
                    Finish(sent, error);
                }
            }
        }

        void Send(Command command)
        {
            byte[] row = command.Encode(schema);
            if (command.Id == 0) command.Id = ++lastId;
            MessagePackWriter message = link.Begin(MessageKind.Command, 3);
            message.WriteUnsigned((ulong)command.Id);
            message.WriteString(command.Name);
            message.WriteBinary(row, 0, row.Length);
            link.Send();
        }

        sealed class Command
        {
            public readonly TaskCompletionSource<bool> Result = new TaskCompletionSource<bool>();
            public string Name;
            public Func<Schema, byte[]> Encode;

            /// <summary>0 until it is first sent.</summary>
            public long Id;
        }
    }
}
