// Lists the public types and members of a library, one a line.
using System;
using System.Linq;
using System.Reflection;

static class Members
{
    static void Main(string[] arguments)
    {
        const BindingFlags Declared =
            BindingFlags.Public | BindingFlags.Instance | BindingFlags.Static | BindingFlags.DeclaredOnly;
        foreach (Type type in Assembly.LoadFrom(arguments[0]).GetExportedTypes())
        {
            bool isDelegate = type.IsSubclassOf(typeof(Delegate));
            var members = type.GetMembers(Declared).Where(member => member is MethodBase || member is FieldInfo);
            foreach (MemberInfo member in members.Where(member => !isDelegate || member.Name == "Invoke"))
            {
                string value = member is FieldInfo field && field.IsLiteral ? " = " + field.GetRawConstantValue() : "";
                Console.WriteLine($"{type}: {member}{value}".Replace("Tickwire.", "").Replace("System.", ""));
            }
        }
    }
}
