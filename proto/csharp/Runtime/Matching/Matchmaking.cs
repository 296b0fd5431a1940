using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net;
using System.Text;
using System.Threading.Tasks;

namespace Tickwire
{
    /// <summary>Asks a host for a seat in one of its rooms.</summary>
    public static class Matchmaking
    {
        const int TimeoutMilliseconds = 30000;
        const int MaxAnswerLength = 1 << 17;

        /// <summary>
        /// Joins or creates a room. A plain server gives its own link and the player's own ticket, so one client serves
        /// both.
        /// </summary>
        /// <exception cref="TickwireException">With the host's reason, such as "full", or "disconnected".</exception>
        public static async Task<FoundMatch> FindAsync(string playLink, MatchRequest request = null)
        {
            request = request ?? new MatchRequest();
            Uri link = ServerLink.Parse(playLink), address = new Uri(link, "match");
            string json = Describe(request).ToString();
            HttpAnswer answer;
            try
            {
                Task<HttpAnswer> posted = request.Post != null ? request.Post(address, json) : PostAsync(address, json);
                answer = await posted;
            }
            catch (Exception error)
            {
                throw TickwireException.Disconnected($"cannot reach {address}: {error.Message}");
            }
            return Interpret(link, request, answer)
                ?? throw TickwireException.Disconnected($"{address} answered HTTP {answer.Status}, with no match");
        }

        /// <summary>Null if something other than a host answered, such as a proxy.</summary>
        static FoundMatch Interpret(Uri link, MatchRequest request, HttpAnswer answer)
        {
            // A server from before there were rooms takes no POST.
            if (answer.Status == 405) return Read(link, request, WireValue.Null);
            try
            {
                WireValue found = Json.Parse(answer.Body ?? "");
                if (answer.Status == 200 && found.Entries.ContainsKey("room")) return Read(link, request, found);
                if (found["error"].IsNull) return null;
                throw new TickwireException((string)found["error"], (string)found["message"]);
            }
            catch (Exception error) when (error is FormatException || error is InvalidCastException)
            {
                return null;
            }
        }

        static WireValue Describe(MatchRequest request)
        {
            var body = new WireValue();
            if (request.Kind != null) body["kind"] = request.Kind;
            if (request.Ticket != null) body["ticket"] = request.Ticket;
            if (request.Code != null) body["code"] = request.Code;
            if (request.Guests != 0) body["party"] = request.Guests;
            if (request.Party.Count > 0)
                body["party"] = WireValue.Array(request.Party.Select(ticket => (WireValue)ticket).ToArray());
            if (request.Properties.Count > 0) body["properties"] = new WireValue();
            foreach (KeyValuePair<string, string> property in request.Properties)
                body["properties"][property.Key] = property.Value;
            return body;
        }

        /// <summary>
        /// The link is not the answer's own: the one that reached the host is right behind any proxy.
        /// </summary>
        static FoundMatch Read(Uri link, MatchRequest request, WireValue found)
        {
            string room = (string)found["room"];
            string path = room == null ? "" : $"rooms/{Uri.EscapeDataString(room)}/";
            IEnumerable<string> party = found["tickets"].IsNull
                ? request.Party
                : found["tickets"].Items.Select(ticket => (string)ticket);
            string own = (string)found["ticket"] ?? request.Ticket;
            return new FoundMatch(room, link.AbsoluteUri + path, own, party.ToArray());
        }

        /// <summary>On the pool, since only the calls that block obey a timeout.</summary>
        static Task<HttpAnswer> PostAsync(Uri address, string json)
        {
#if NET6_0_OR_GREATER
#pragma warning disable SYSLIB0014 // HttpClient is in an assembly that Mono does not reference by default.
#endif
            HttpWebRequest request = WebRequest.CreateHttp(address);
            request.Method = "POST";
            request.ContentType = "application/json";
            request.KeepAlive = false;
            request.Timeout = request.ReadWriteTimeout = TimeoutMilliseconds;
            request.ServicePoint.Expect100Continue = false;
            return PoolWork.Track(Task.Run(() => Post(request, json)), request.Abort);
        }

        static HttpAnswer Post(HttpWebRequest request, string json)
        {
            using (var body = new StreamWriter(request.GetRequestStream(), new UTF8Encoding(false))) body.Write(json);

            using (HttpWebResponse response = GetResponse(request))
            using (var reader = new StreamReader(response.GetResponseStream()))
            {
                var letters = new char[MaxAnswerLength];
                int length = reader.ReadBlock(letters, 0, letters.Length);
                return new HttpAnswer { Status = (int)response.StatusCode, Body = new string(letters, 0, length) };
            }
        }

        static HttpWebResponse GetResponse(HttpWebRequest request)
        {
            try
            {
                return (HttpWebResponse)request.GetResponse();
            }
            catch (WebException refusal) when (refusal.Response != null)
            {
                return (HttpWebResponse)refusal.Response;
            }
        }
    }
}
