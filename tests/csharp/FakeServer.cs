using System;
using System.Collections.Generic;
using System.Linq;
using Tickwire;

/// <summary>
/// A client whose socket and clock belong to the test, so that each step is over when its call returns.
/// </summary>
sealed class FakeServer : IWebSocket
{
    public readonly PlayerClient Player;
    public readonly List<byte[]> Sent = new List<byte[]>();
    public double Time;
    public int Connections;

    /// <summary>Off while allocations are counted.</summary>
    public bool KeepsMessages = true;

    byte[] arriving;

    public FakeServer(PlayerOptions options = null)
    {
        options = options ?? new PlayerOptions();
        options.Clock = () => Time;
        options.OpenSocket = (address, subprotocol) =>
        {
            Connections++;
            State = SocketState.Open;
            return this;
        };
        Player = new PlayerClient("http://127.0.0.1/", options);
        Player.Poll();
    }

    public SocketState State { get; set; }

    public string CloseReason => null;

    public static byte[] FromHex(WireValue hex) => Enumerable.Range(0, ((string)hex).Length / 2)
        .Select(i => Convert.ToByte(((string)hex).Substring(2 * i, 2), 16)).ToArray();

    public static string ToHex(byte[] bytes) => string.Concat(bytes.Select(one => one.ToString("x2")));

    public static byte[] Encode(params WireValue[] elements)
    {
        var writer = new MessagePackWriter();
        writer.WriteValue(WireValue.Array(elements));
        return writer.Message.ToArray();
    }

    public static byte[] Welcome(WireValue schema, string player = "ann", double rewind = 0) => Encode(16, new WireValue
    {
        ["player"] = player, ["entity"] = 1, ["resumed"] = false, ["resume"] = "token", ["world"] = "test",
        ["epoch"] = 1, ["tick"] = 0, ["hz"] = 64, ["frame_hz"] = 16, ["last_command"] = 0,
        ["schema"] = schema, ["rewind"] = rewind,
    });

    /// <summary>An entity's slot is its id less one, and the avatar is entity 1. The rows are of component 0.</summary>
    public static byte[] Frame(long tick, int[] entered = null, int[] destroyed = null,
        Dictionary<int, byte[]> rows = null, long input = 0, bool paused = false)
    {
        Func<int, byte[]> slot = id => BitConverter.GetBytes((ushort)(id - 1));
        byte[] gone = (destroyed ?? new int[0]).SelectMany(slot).ToArray();
        byte[] come = (entered ?? new int[0]).SelectMany(id =>
            slot(id).Concat(BitConverter.GetBytes((long)id))).ToArray();
        WireValue none = WireValue.Array();
        WireValue updates = rows == null
            ? none
            : WireValue.Array(0, rows.SelectMany(row => slot(row.Key).Concat(row.Value)).ToArray());
        return Encode(17, tick, input, paused, 1, new byte[0], gone, come, none, updates, none, none);
    }

    public void Deliver(byte[] message)
    {
        arriving = message;
        Player.Poll();
    }

    public void Wait(double seconds)
    {
        Time += seconds;
        Player.Poll();
    }

    /// <summary>The messages of one kind that the client has sent.</summary>
    public List<WireValue> SentOf(MessageKind kind) => Sent.Where(message => message[1] == (long)kind)
        .Select(message => new MessagePackReader(new ArraySegment<byte>(message)).ReadValue()).ToList();

    void IWebSocket.Send(ArraySegment<byte> message)
    {
        if (KeepsMessages) Sent.Add(message.ToArray());
    }

    bool IWebSocket.TryReceive(out ArraySegment<byte> message)
    {
        message = arriving == null ? default(ArraySegment<byte>) : new ArraySegment<byte>(arriving);
        arriving = null;
        return message.Array != null;
    }

    void IDisposable.Dispose() => State = SocketState.Closed;
}
