package ooxml

import (
	"bufio"
	"encoding/xml"
	"errors"
	"io"
	"strconv"
)

// maxDepth limits how deep elements nest. Tables within tables reach about 40.
const maxDepth = 256

// Node is an XML element. Names have no prefix, since programs choose their own.
// The methods take a nil Node for an element that is absent.
type Node struct {
	Name     string
	Prefix   string
	Attrs    []xml.Attr
	Children []*Node
	// Text is the text of an element without children.
	Text string
	// The element is source[Start:End], and its content source[Inner:Close].
	Start, Inner, Close, End int
}

// Stream reads a tree. The children of the first element named container are
// not kept but handed to visit, one by one, so that a large part takes little memory.
func Stream(source io.Reader, container string, visit func(*Node) error) (*Node, error) {
	decoder := xml.NewDecoder(bufio.NewReaderSize(source, 64<<10))
	open := []*Node{{}}
	var streamed *Node
	var text []byte
	for {
		before := int(decoder.InputOffset())
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) && len(open) == 1 && len(open[0].Children) == 1 {
			return open[0].Children[0], nil
		}
		if err != nil || len(open) > maxDepth {
			return nil, ErrDamaged
		}
		switch token := token.(type) {
		case xml.StartElement:
			node := &Node{Name: token.Name.Local, Prefix: token.Name.Space, Attrs: token.Attr, Start: before, Inner: int(decoder.InputOffset())}
			if streamed == nil && node.Name == container {
				streamed = node
			}
			open, text = append(open, node), text[:0]
		case xml.CharData:
			text = append(text, token...)
		case xml.EndElement:
			node := open[len(open)-1]
			if len(open) == 1 || node.Name != token.Name.Local {
				return nil, ErrDamaged
			}
			open = open[:len(open)-1]
			node.Close, node.End = before, int(decoder.InputOffset())
			if len(node.Children) == 0 {
				node.Text = string(text)
			}
			if parent := open[len(open)-1]; parent != streamed {
				parent.Children = append(parent.Children, node)
			} else if err := visit(node); err != nil {
				return nil, err
			}
		}
	}
}

// Attr returns the attribute of that name, whatever its prefix, or "".
func (n *Node) Attr(name string) string {
	if n != nil {
		for _, attr := range n.Attrs {
			if attr.Name.Local == name && attr.Name.Space != "xmlns" {
				return attr.Value
			}
		}
	}
	return ""
}

// Int returns an attribute as a number, or 0.
func (n *Node) Int(name string) int {
	text := n.Attr(name)
	if text == "" {
		return 0
	}
	number, _ := strconv.ParseInt(text, 10, 32) // what is no number counts as absent
	return int(number)
}

// Flag reports whether an attribute is true.
func (n *Node) Flag(name string) bool { return n.Attr(name) == "1" || n.Attr(name) == "true" }

// RelationID returns r:id, which can stand beside a plain id.
func (n *Node) RelationID() string {
	if n != nil {
		for _, attr := range n.Attrs {
			if attr.Name.Local == "id" && attr.Name.Space != "" {
				return attr.Value
			}
		}
	}
	return ""
}

// Child follows a path of names, taking the first child of each.
func (n *Node) Child(path ...string) *Node {
	if n == nil || len(path) == 0 {
		return n
	}
	for _, child := range n.Children {
		if child.Name == path[0] {
			return child.Child(path[1:]...)
		}
	}
	return nil
}

// Content returns Text, or "" for an absent element.
func (n *Node) Content() string {
	if n == nil {
		return ""
	}
	return n.Text
}

// All returns the elements of that name below n, without looking inside those.
func (n *Node) All(name string) []*Node { return n.collect(name, nil) }

func (n *Node) collect(name string, found []*Node) []*Node {
	if n == nil {
		return found
	}
	for _, child := range n.Children {
		if child.Name == name {
			found = append(found, child)
		} else {
			found = child.collect(name, found)
		}
	}
	return found
}

// First returns the first element of that name below n, or nil.
func (n *Node) First(name string) *Node {
	if all := n.All(name); len(all) > 0 {
		return all[0]
	}
	return nil
}
