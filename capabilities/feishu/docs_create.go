package feishu

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	larkdocx "github.com/larksuite/oapi-sdk-go/v3/service/docx/v1"
	larkdrive "github.com/larksuite/oapi-sdk-go/v3/service/drive/v1"

	"skillgate/capabilities"
	"skillgate/internal/platforms/feishuapi"
	"skillgate/internal/platforms/known"
	"skillgate/internal/text/plaintext"
)

const (
	maxTitle     = 800
	maxShareWith = 50
	// wholeChat stands for everyone in the session's chat.
	wholeChat = "chat"
)

type createArgs struct {
	Title     string   `json:"title"`
	Content   string   `json:"content" jsonschema:"Markdown, without the title"`
	ShareWith []string `json:"share_with,omitempty" jsonschema:"who else may edit: people's ids, or chat for everyone in this chat"`
	Folder    string   `json:"folder,omitempty" jsonschema:"a folder's link"`
}

// written is the result of a change to a document, and the details of one that stopped halfway.
type written struct {
	URL        string   `json:"url"`
	SharedWith []string `json:"shared_with,omitempty"`
}

// grant gives a person or a chat a right to a document.
type grant struct{ memberType, id, right string }

func (c *client) createDocument(ctx context.Context, args createArgs) (written, error) {
	body, err := c.newDocument(args)
	if err != nil {
		return written{}, err
	}
	grants, err := c.grants(args.ShareWith)
	if err != nil {
		return written{}, err
	}
	content, err := c.convert(ctx, args.Content) // first, so that bad content leaves no empty document
	if err != nil {
		return written{}, err
	}
	answer, err := larkdocx.New(c.config).Document.Create(ctx, larkdocx.NewCreateDocumentReqBuilder().Body(body).Build())
	if err != nil {
		return written{}, err
	}
	token := feishuapi.Value(feishuapi.Value(answer.Data.Document).DocumentId)
	var result written
	var problems []error
	for _, g := range grants {
		if err := c.share(ctx, token, g); err != nil {
			problems = append(problems, fmt.Errorf("it could not be shared with %s: %w", g.id, err))
		} else {
			result.SharedWith = append(result.SharedWith, g.id)
		}
	}
	result.URL = c.addressOf(ctx, token)
	if err := errors.Join(append(problems, c.insert(ctx, token, token, atEnd, content))...); err != nil {
		return written{}, &capabilities.Failure{Message: "the document was created, so do not create it again; but " + err.Error(), Details: result}
	}
	return result, nil
}

func (c *client) newDocument(args createArgs) (*larkdocx.CreateDocumentReqBody, error) {
	body := &larkdocx.CreateDocumentReqBody{Title: new(plaintext.OneLine(args.Title))}
	if *body.Title == "" {
		return nil, errors.New("title is empty")
	}
	if args.Folder != "" {
		folder, err := parseLink(args.Folder, c.workspace.options.APIURL)
		if err != nil || folder.kind != kindFolder {
			return nil, errors.New("folder must be a link like https://example.feishu.cn/drive/folder/TOKEN")
		}
		body.FolderToken = &folder.token
	}
	return body, checkLength("title", *body.Title, maxTitle)
}

// grants lists who gets a new document. What the app makes is its own, so the asker comes first.
func (c *client) grants(shareWith []string) (grants []grant, err error) {
	if err := checkCount("share_with", shareWith, maxShareWith); err != nil {
		return nil, err
	}
	me, isKnown := c.me()
	if isKnown && !c.workspace.asPerson() {
		grants = append(grants, grant{"openid", me, "full_access"})
	}
	names := slices.DeleteFunc(slices.Clone(shareWith), func(name string) bool { return strings.EqualFold(name, wholeChat) })
	if chat, _ := c.caller.ChatSession().Chat(); len(names) < len(shareWith) && !c.caller.Private { // a private chat is only the speaker
		if c.caller.ChatSession().Platform() != known.Feishu {
			return nil, errors.New("share_with: this is not a Feishu chat")
		}
		grants = append(grants, grant{"openchat", chat, "edit"})
	}
	ids, err := c.people(names)
	for _, id := range ids {
		if id != me {
			grants = append(grants, grant{"openid", id, "edit"})
		}
	}
	return grants, err
}

func (c *client) share(ctx context.Context, token string, g grant) error {
	_, err := larkdrive.New(c.config).PermissionMember.Create(ctx, larkdrive.NewCreatePermissionMemberReqBuilder().Token(token).Type(kindDocument).
		BaseMember(&larkdrive.BaseMember{MemberType: &g.memberType, MemberId: &g.id, Perm: &g.right}).Build())
	return err
}

// addressOf asks for a document's link, which creating it does not give. Failing that, it
// returns one on Feishu's own domain, which leads on to the organisation's.
func (c *client) addressOf(ctx context.Context, token string) string {
	answer, err := larkdrive.New(c.config).Meta.BatchQuery(ctx, larkdrive.NewBatchQueryMetaReqBuilder().MetaRequest(&larkdrive.MetaRequest{
		RequestDocs: []*larkdrive.RequestDoc{{DocToken: &token, DocType: new(kindDocument)}}, WithUrl: new(true),
	}).Build())
	if err == nil && len(answer.Data.Metas) > 0 {
		if address := feishuapi.Value(feishuapi.Value(answer.Data.Metas[0]).Url); address != "" {
			return address
		}
	}
	return "https://www." + siteOf(c.workspace.options.APIURL) + "/docx/" + token
}

type appendArgs struct {
	URL     string `json:"url"`
	Content string `json:"content" jsonschema:"Markdown"`
}

func (c *client) appendToDocument(ctx context.Context, args appendArgs) (written, error) {
	if strings.TrimSpace(args.Content) == "" {
		return written{}, errors.New("content is empty")
	}
	l, err := c.document(ctx, args.URL)
	if err != nil {
		return written{}, err
	}
	content, err := c.convert(ctx, args.Content)
	if err != nil {
		return written{}, err
	}
	return written{URL: l.address}, c.insert(ctx, l.token, l.token, atEnd, content)
}
