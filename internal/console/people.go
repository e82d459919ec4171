package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"skillgate/agent"
	"skillgate/internal/ops"
	"skillgate/internal/store"
)

// peoplePage lists everyone, or those whom a typed name or id may mean. A whole id goes straight to its person.
func peoplePage(v *visit) (err error) {
	typed := v.typed("id")
	if person, ok := v.wholeID(typed); ok {
		return v.finish(personPath(person.String()), "")
	}
	var people []personLine
	if typed == "" {
		people, err = v.db().peopleAfter(v.ctx, v.query("after"), pageSize+1)
	} else {
		people, err = v.db().findPeople(v.ctx, typed, v.query("after"), pageSize+1)
	}
	if err != nil {
		return err
	}
	return v.render("people", "people", v.t("People"), struct {
		Typed string
		paged[personLine]
	}{typed, pageOf(people, func(last personLine) string {
		return v.console.link("/people", "id", typed, "after", last.Person)
	})})
}

// wholeID reads a platform and an id, such as "tg:42". A name with a colon in it is none.
func (v *visit) wholeID(typed string) (store.Person, bool) {
	person, err := ops.ParsePerson(typed)
	if err != nil {
		return person, false
	}
	_, err = v.ops.FindSession(v.ctx, string(agent.NewSessionID(person.Platform, person.ID, "")))
	return person, err == nil
}

type personView struct {
	Person store.Person
	// Plan counts what is kept, which is what an erasure would remove.
	Plan ops.ErasurePlan
}

// person returns whom the path names, if anything is kept of them.
func (v *visit) person() (page personView, err error) {
	if page.Person, err = ops.ParsePerson(v.r.PathValue("person")); err != nil {
		return page, v.notAnID()
	}
	v.takeTime()
	if page.Plan, err = v.ops.PlanPersonErasure(v.ctx, page.Person); err == nil && page.Plan.Empty() {
		err = v.nobody()
	}
	return page, err
}

func (v *visit) nobody() error {
	return &refusal{http.StatusNotFound, v.t("No such person"), v.t("Nothing is kept under this id.")}
}

func (v *visit) notAnID() error {
	return &refusal{http.StatusNotFound, v.t("No such person"), v.t("A person's id has one colon, such as tg:43 or feishu:ou_abc.")}
}

// personPage lists a person's chats. The erasure's own page counts what they hold.
func personPage(v *visit) error {
	person, err := ops.ParsePerson(v.r.PathValue("person"))
	if err != nil {
		return v.notAnID()
	}
	name, nameErr := v.db().personName(v.ctx, person.String())
	chats, err := v.db().chatsOf(v.ctx, person.String(), pageSize)
	if err = errors.Join(nameErr, err); err == nil && len(chats) == 0 {
		_, err = v.person()
	}
	if err != nil {
		return err
	}
	return v.render("person", "people", cmp.Or(name, person.String()), struct {
		Person store.Person
		Chats  []chatRow
	}{person, v.chatRows(chats, filter{})})
}

func exportPerson(v *visit) error {
	page, err := v.person()
	if err != nil {
		return err
	}
	export, err := v.ops.ExportPerson(v.ctx, page.Person)
	if err != nil {
		return err
	}
	if err := v.audit("", actionExport, "person"); err != nil {
		return err
	}
	return v.sendJSON(page.Person.String(), export)
}

func confirmErasure(v *visit) error {
	page, err := v.person()
	if err != nil {
		return err
	}
	return v.render("erase", "people", v.t("Erase %s?", cmp.Or(page.Plan.Name, page.Person.String())), page)
}

// erasePerson goes on to the end even if the browser leaves. DeletePerson writes the audit entry.
func erasePerson(v *visit) error {
	page, err := v.person()
	if err != nil {
		return err
	}
	defer v.console.reports.clear()
	if err := v.ops.DeletePerson(context.WithoutCancel(v.ctx), page.Person, v.operator); err != nil {
		return err
	}
	return v.finish("/people", "erased")
}
