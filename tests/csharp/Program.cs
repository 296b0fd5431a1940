// The C# client's tests, as one program. tests/protocol/csharp-client.test.mjs builds it, and runs each part.
using System;
using System.IO;
using Tickwire;

static class Program
{
    static void Main(string[] arguments)
    {
        switch (arguments[0])
        {
            case "vectors": Vectors.Run(Load(arguments[1])); break;
            case "fuzz": Fuzz.Run(Load(arguments[1]), int.Parse(arguments[2]), int.Parse(arguments[3])); break;
            case "scripted": Scripted.Run(Load(arguments[1])); break;
            case "fields": Fields.Run(arguments[1], arguments[2], arguments[3]); break;
            case "survival": Survival.Run(arguments[1], arguments[2]); break;
            case "match": Matching.Run(arguments[1], Load(arguments[2])); return;
            default: throw new ArgumentException(arguments[0]);
        }
        Console.WriteLine("ok");
    }

    static WireValue Load(string path) =>
        new MessagePackReader(new ArraySegment<byte>(File.ReadAllBytes(path))).ReadValue();
}
